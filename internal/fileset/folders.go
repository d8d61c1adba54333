package fileset

import (
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/storage"
)

const nullText = "__HIVE_DEFAULT_PARTITION__"

// FolderName returns the key=value folder of a value.
func FolderName(key string, v entry.Value) string {
	if v.IsNull() {
		return escape(key) + "=" + nullText
	}
	return escape(key) + "=" + escape(v.String())
}

// escape leaves nothing that a file system, a glob or a reader of such folders would take for more than text.
func escape(text string) string {
	readsAsNull := text == nullText || strings.EqualFold(text, "null")
	var b strings.Builder
	for i := range len(text) {
		c := text[i]
		plain := 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c >= utf8.RuneSelf ||
			c == '.' && i > 0 && i < len(text)-1
		if plain && (i > 0 || !readsAsNull) {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, "%%%02X", c)
		}
	}
	return b.String()
}

// unescape leaves text alone if it cannot have been escaped.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// FitsFolder reports whether a value is read back from its folder's name as it was, given its type.
func FitsFolder(v entry.Value) bool {
	if v.IsNull() {
		return true
	}
	back, err := cast.Value(entry.String("", v.String()).Value, v.Type())
	return err == nil && back.Equal(v)
}

// SpeltAlike reports whether equal values of two types have the same folder.
func SpeltAlike(a, b entry.Type) bool {
	plain := func(k entry.Kind) bool { return k.IsSigned() || k.IsUnsigned() || k == entry.KindString }
	return a.Equal(b) || plain(a.Kind) && plain(b.Kind)
}

// A key is a column that folders give.
type key struct {
	entry.Field
	texts map[int]entry.Value // by file, for those below such a folder
	apart map[int]bool        // the files that are known not to hold the column themselves
}

func segments(name string) []string { return strings.Split(path.Clean(filepath.ToSlash(name)), "/") }

// folderKeys returns the columns of the key=value folders that the pattern does not spell out.
func folderKeys(pattern string, files []storage.File, batches map[string]Batch) ([]key, error) {
	spelt := segments(pattern)
	var keys []key
	for i, f := range files {
		folders := segments(f.Name)
		folders = folders[:len(folders)-1]
		for k := 0; k < len(spelt) && len(folders) > 0 && folders[0] == spelt[k]; k++ {
			folders = folders[1:]
		}
		for _, folder := range folders {
			name, text, ok := strings.Cut(folder, "=")
			if !ok || name == "" {
				continue
			}
			e := entry.String(unescape(name), unescape(text))
			if e.Err() != nil || !utf8.ValidString(e.Name) {
				return nil, fmt.Errorf("%s: the folder %q does not stand for UTF-8 text", f.Name, folder)
			} else if text == nullText {
				e.Value = entry.Value{}
			}
			k := slices.IndexFunc(keys, func(k key) bool { return k.Name == e.Name })
			if k < 0 {
				k, keys = len(keys), append(keys, key{Field: entry.Field{Name: e.Name}, texts: map[int]entry.Value{}, apart: map[int]bool{}})
			}
			keys[k].texts[i] = e.Value
		}
	}
	for k := range keys {
		keys[k].settleType(files, batches)
	}
	return keys, nil
}

// settleType takes the type that was written, and for other programs' folders the one that the text has.
func (k *key) settleType(files []storage.File, batches map[string]Batch) {
	types := map[int]entry.Type{}
	for i := range files {
		text, has := k.texts[i]
		if !has {
			continue
		}
		t, written := batches[tagOf(files[i].Name)].keyType(k.Name)
		if !written {
			t = spelledType(text)
		}
		if types[i], k.apart[i] = t, written; t.Kind == entry.KindAny { // the folder only hints at the values, which the file holds
			delete(k.texts, i)
		} else if common, ok := cast.Common(k.Type, t); ok {
			k.Type = common
		} else {
			k.Type = entry.StringType
		}
	}
	for i, text := range k.texts {
		if k.Type.Kind != entry.KindString && !k.Type.Equal(types[i]) && !widens(text, types[i], k.Type) {
			k.Type = entry.StringType
		}
	}
}

// widens reports whether a text that was written with one type keeps its value in another.
func widens(text entry.Value, from, to entry.Type) bool {
	v, err := cast.Value(text, from)
	if err == nil {
		_, err = cast.Value(v, to)
	}
	return err == nil
}

// spelledType takes a text for an integer or a date if it is spelt exactly as those are.
func spelledType(text entry.Value) entry.Type {
	if text.IsNull() {
		return entry.NullType
	}
	if n, err := strconv.ParseInt(text.Text(), 10, 64); err == nil && strconv.FormatInt(n, 10) == text.Text() {
		return entry.Int64Type
	}
	if _, err := time.Parse(time.DateOnly, text.Text()); err == nil {
		return entry.DateType
	}
	return entry.StringType
}
