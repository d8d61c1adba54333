package extractor_test

import (
	"testing"
	"testing/fstest"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/storage"
)

func TestAFoldersProseIsPassedOverWithANote(t *testing.T) {
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"json/a.json": `{"n":1}`, "json/b.txt": `{"n":2}`, "json/README.txt": "Hello",
		"csv/a.csv": "n\n1\n", "csv/notes.md": "Hello\nthere\n",
		"odd/a.json": `{"n":1}`, "odd/todo.txt": "Hello",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	store := storage.FS(files)
	const why = ": passed over, since its name is not that of data; to read it, use a glob"
	expect.Equal(t, testformat.Reads(t, extractor.JSON("json").Store(store), `{"n":1}`, `{"n":2}`), "json/README.txt"+why)
	expect.Equal(t, testformat.Reads(t, extractor.CSV("csv").Store(store), `{"n":1}`), "csv/notes.md"+why)
	expect.Equal(t, testformat.Reads(t, extractor.CSV("csv/notes.md").Store(store), `{"Hello":"there"}`), "")
	expect.Equal(t, testformat.Reads(t, extractor.Text("csv").Store(store), `{"text":"n"}`, `{"text":"1"}`, `{"text":"Hello"}`, `{"text":"there"}`), "")
	testformat.Refuses(t, extractor.JSON("json/*").Store(store), "json/README.txt:1")
	testformat.Refuses(t, extractor.JSON("odd").Store(store), "if this file is not data, leave it out with a glob")
}
