package loader_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

const markedUp = `id,<b>a_b|</b>
1,"*x* [y](http://z) \| ` + "`c`" + ` _u_ &lt;"
2," <script>alert(1)</script>
` + "\x1b" + `</td><td "
3,
4,""
`

func TestMarkupKeepsTextAsText(t *testing.T) {
	var markdown, html strings.Builder
	_, err := flow.Extract(extractor.CSVFrom(strings.NewReader(markedUp))).
		Load(loader.MarkdownTo(&markdown)).Load(loader.HTMLTo(&html).Fragment().Title("<i>")).Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if want := `| id | &lt;b&gt;a_b\|&lt;/b&gt; |
| --: | --- |
| 1 | \*x\* \[y\](http\://z) \\\| ` + "\\`c\\`" + ` \_u\_ &amp;lt; |
| 2 | &#32;&lt;script&gt;alert(1)&lt;/script&gt;<br>&#27;&lt;/td&gt;&lt;td&#32; |
| 3 | *null* |
| 4 |  |
`; markdown.String() != want {
		t.Errorf("got\n%swant\n%s", &markdown, want)
	}
	if want := `<table>
<caption>&lt;i&gt;</caption>
<thead><tr><th class="number">id</th><th>&lt;b&gt;a_b|&lt;/b&gt;</th></tr></thead>
<tbody>
<tr><td class="number">1</td><td>*x* [y](http://z) \| ` + "`c`" + ` _u_ &amp;lt;</td></tr>
<tr><td class="number">2</td><td> &lt;script&gt;alert(1)&lt;/script&gt;<br>&#27;&lt;/td&gt;&lt;td </td></tr>
<tr><td class="number">3</td><td class="null">null</td></tr>
<tr><td class="number">4</td><td></td></tr>
</tbody>
</table>
`; html.String() != want {
		t.Errorf("got\n%swant\n%s", &html, want)
	}
}

func TestMarkupGainsLateColumns(t *testing.T) {
	folder := t.TempDir()
	in := filepath.Join(folder, "in.ndjson")
	const repeats = 20_000 // so that lines span the writes that rearrange them
	if err := os.WriteFile(in, []byte("{}\n"+strings.Repeat(`{"a":"x | y","b":""}`+"\n", repeats)+`{"c":1,"a":"|"}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for i, option := range []flow.Option{flow.ChunkSize(1000), flow.Partitions(3)} {
		markdown, html := filepath.Join(folder, fmt.Sprint(i, ".md")), filepath.Join(folder, fmt.Sprint(i, ".html"))
		_, err := flow.Extract(extractor.JSON(in)).Load(loader.Markdown(markdown).Null("-")).Load(loader.HTML(html).Null("")).Run(t.Context(), option)
		if err != nil {
			t.Fatal(err)
		}
		const null = `<td class="null"></td>`
		for path, want := range map[string]string{
			markdown: "| a | b | c |\n| --- | --- | --- |\n| - | - | - |\n" + strings.Repeat(`| x \| y |  | - |`+"\n", repeats) + `| \| | - | 1 |` + "\n",
			html: "<th>c</th></tr></thead>\n<tbody>\n<tr>" + null + null + null + "</tr>\n" + strings.Repeat("<tr><td>x | y</td><td></td>"+null+"</tr>\n", repeats) +
				"<tr><td>|</td>" + null + `<td class="number">1</td></tr>` + "\n</tbody>\n</table>\n",
		} {
			if got, err := os.ReadFile(path); err != nil || !strings.HasSuffix(string(got), want) {
				t.Errorf("%s: %v, got\n%.1500s", path, err, got)
			}
		}
	}
}
