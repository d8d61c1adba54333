package xml_test

import (
	"encoding/json"
	stdxml "encoding/xml"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/rowmill/rowmill/adapter/xml"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/rows"
)

func from(document string) xml.Extractor { return xml.ReadFrom(strings.NewReader(document)) }

var elements = map[string]string{
	`<r id='7' q="a&quot;>	b"><n>007</n><e/><s> x </s></r>`:           `{"@id":"7","@q":"a\"> b","n":"007","e":"","s":" x "}`,
	`<r><i k="a">2</i><x>1</x><i><j>1</j><j/></i></r>`:                `{"i":[{"@k":"a","#text":"2"},{"j":["1",""]}],"x":"1"}`,
	`<r><a>1</a><b><a>2</a></b><a>3</a></r>`:                          `{"a":["1","3"],"b":{"a":"2"}}`,
	`<r><t>a<![CDATA[<&]]>&#x1F600;<!-- </r> -->&lt;<?p ?></t></r>`:   `{"t":"a<&😀<"}`,
	"<r><t>a\r\nb\rc&#13;\\</t ></r>":                                 `{"t":"a\nb\nc\r\\"}`,
	`<r><p k="1">a <b>c</b> &amp;</p></r>`:                            `{"p":{"@k":"1","#xml":"a <b>c</b> &amp;"}}`,
	`<r xmlns:i="` + instance + `"><a i:nil="true"/><d:b>1</d:b></r>`: `{"a":null,"d:b":"1"}`,
	`<r><unit_x0020_price>é</unit_x0020_price></r>`:                   `{"unit price":"é"}`,
	`<r>text</r>`: `{"#text":"text"}`,
	`<r/>`:        `{}`,
}

const instance = "http://www.w3.org/2001/XMLSchema-instance"

func TestElementsBecomeRowsAndBack(t *testing.T) {
	for element, want := range elements {
		testformat.Reads(t, from("<all>\n "+element+element+"\n</all>\n"), want, want)
		path, err := testformat.Write(t, testformat.Documents(want), xml.Write)
		expect.Is(t, err, nil)
		testformat.Reads(t, xml.Read(path), want)
	}
}

func TestPathsNamespacesAndTypes(t *testing.T) {
	const feed = `<?xml version="1.0"?><!DOCTYPE f [<!ENTITY e "]>"><!-- ' -->]>
<a:f xmlns:a="urn:a" xmlns="urn:b"><head><n>0</n></head><a:l><a:i><n> 1 </n><a:t>x</a:t></a:i><a:i><n/></a:i></a:l></a:f>`
	for _, path := range []string{"i", "//i", "l/a:i", "/f/*/i"} {
		testformat.Reads(t, from(feed).Elements(path), `{"n":" 1 ","a:t":"x"}`, `{"n":""}`)
	}
	typed := from(feed).Elements("i").Namespace("", "urn:a").Lists("t").Schema(rows.NewSchema(entry.Field{Name: "n", Type: entry.Int64Type}))
	testformat.Reads(t, typed, `{"n":1,"t":["x"]}`, `{"n":null}`)
	testformat.Reads(t, from(feed).Elements("head").Namespace("b", "urn:b"), `{"b:n":"0"}`)
	testformat.Refuses(t, from(feed).Elements("/i"), `no element matches "/i", and there are ["/a:f/head"`)
	testformat.Reads(t, from(feed).Elements("/i").AllowEmpty())
	testformat.Refuses(t, from(feed).Elements("i").Schema(rows.NewSchema(entry.Field{Name: "a:t", Type: entry.DateType})), `:2: column "a:t": "x"`)
}

func TestEncodings(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?><a><r>é</r></a>`)
	for _, document := range []string{wide, "\ufeff<a><r>é</r></a>", "<?xml version='1.0' encoding='ISO-8859-1'?><a><r>\xe9</r></a>"} {
		testformat.Reads(t, from(document), `{"#text":"é"}`)
	}
}

func TestMalformedDocumentsAreNamed(t *testing.T) {
	for document, want := range map[string]string{
		`<!DOCTYPE a [<!ENTITY x "yy">]><a><r><v>&x;</v></r></a>`: `column "v": the entity &x; is not one of XML's own`,
		"<a>\n<r>\n<v>1</w></r></a>":                              `:3: column "v": <v> is closed by </w>`,
		"<a><r>R & D</r></a>":                                     "must be written as &amp;",
		"<a><r>1 < 2</r></a>":                                     "must be written as &lt;",
		"<a><r><v>\xe9</v></r></a>":                               "must declare its encoding",
		"<a><r x=1/></a>":                                         "an attribute is malformed",
		"<a><r x='1' x='2'/></a>":                                 "two attributes of one name",
		"<a><r/>\n<r><v>":                                         `:2: "<r><v>" is never closed`,
		"<a><r/>":                                                 "<a> is never closed",
		"<a/><b/>":                                                "a second root",
		"id,name\n1,x\n":                                          "this is not XML",
		"":                                                        "it has no element",
		`<?xml version="1.0" encoding="x"?><a/>`:                  `encoding "x" is not known`,
		strings.Repeat("<a>", 300) + strings.Repeat("</a>", 300): "nest more than 200",
	} {
		testformat.Refuses(t, from(document), want)
	}
	testformat.Refuses(t, from("<a><r>"+strings.Repeat("x", 200)).MaxRecordSize(100), "raise MaxRecordSize")
}

func TestCutsFallAnywhere(t *testing.T) {
	var document strings.Builder
	var want []string
	for i := range 40 {
		fmt.Fprintf(&document, "<g n='>'><!-- <r> --><r><v><![CDATA[</r>%d]]></v></r>\r\n</g>", i)
		want = append(want, fmt.Sprintf(`{"v":"</r>%d"}`, i))
	}
	for size := 36; size < 100; size++ {
		testformat.Reads(t, from("<a>"+document.String()+"</a>").Elements("r").MaxRecordSize(size), want...)
		testformat.Refuses(t, from("<a>"+document.String()+"</b>").Elements("r").MaxRecordSize(size), ":41: <a> is closed by </b>")
	}
}

func TestWrittenDocument(t *testing.T) {
	path, err := testformat.Write(t, testformat.Documents(`{"n":1.5,"@id":"a\n","d:x":[[1,2],null],"u:y":true,"1":"]]>"}`), func(path string) xml.Loader {
		return xml.Write(path).Elements("d:all", "one").Namespace("d", "urn:d")
	})
	expect.Is(t, err, nil)
	got, err := os.ReadFile(path)
	expect.Is(t, err, nil)
	expect.Equal(t, string(got), `<?xml version="1.0" encoding="UTF-8"?>
<d:all xmlns:xsi="`+instance+`" xmlns:d="urn:d">
<one id="a&#10;"><n>1.5</n><d:x><item>1</item><item>2</item></d:x><d:x xsi:nil="true"/><u_x003A_y>true</u_x003A_y><_x0031_>]]&gt;</_x0031_></one>
</d:all>
`)
	for row, want := range map[string]string{
		`{"a":{"b":"\u0000"}}`: "XML cannot hold the character U+0000", `{"#xml":"</m><m>"}`: "not well-formed", `{"":1}`: "needs a name",
	} {
		_, err = testformat.Write(t, testformat.Documents(row), xml.Write)
		expect.Says(t, err, want)
	}
}

func TestShortListsReadBackAsTheyWere(t *testing.T) {
	lines := []string{
		`{"a":[]}`, `{"a":[null],"b":null}`, `{"x":"1","a":["y"],"b c":[],"d:e":["z"]}`, `{"a":[null,"b"]}`,
		`{"o":{"a":[],"b":[{"c":[]}]}}`, `{"o":{"@k":"v","a":[]}}`,
	}
	path, err := testformat.Write(t, testformat.Documents(lines...), func(path string) xml.Loader { return xml.Write(path).Namespace("d", "urn:d") })
	expect.Is(t, err, nil)
	testformat.Reads(t, xml.Read(path), lines...)
	testformat.Reads(t, xml.Read(path).Lists("a").Namespace("d", "urn:d"), lines...)
}

// FuzzRead compares an element's text with what the standard library finds, where both take the document.
func FuzzRead(f *testing.F) {
	for element := range elements {
		f.Add(element)
	}
	f.Add("<?rowmill-list a?><a/><?rowmill-list b?>")
	f.Add("a&amp;<![CDATA[\r\n]]>&#10;")
	f.Fuzz(func(t *testing.T, text string) {
		testformat.Survives(t, from(text).Elements("r"))
		document := "<a><r><v>" + text + "</v></r></a>"
		testformat.Survives(t, from(document))
		var want struct {
			Values []string `xml:"r>v"`
		}
		var got struct{ V *string }
		lines, _, err := testformat.Lines(t.Context(), from(document))
		if err != nil || !utf8.ValidString(text) || stdxml.Unmarshal([]byte(document), &want) != nil || len(want.Values) != 1 {
			return
		}
		if !strings.Contains(text, "</v") && json.Unmarshal([]byte(lines), &got) == nil && got.V != nil && *got.V != want.Values[0] {
			t.Fatalf("got %q, want %q", *got.V, want.Values[0])
		}
	})
}

func TestRowsOfSeveralNamesAreNoted(t *testing.T) {
	e := func() xml.Extractor {
		return xml.ReadFrom(strings.NewReader(`<r><made>today</made><item a="1"/><item a="2"/></r>`))
	}
	notes := testformat.Reads(t, e(), `{"#text":"today"}`, `{"@a":"1"}`, `{"@a":"2"}`)
	notes += testformat.Reads(t, e().Elements("item"), `{"@a":"1"}`, `{"@a":"2"}`)
	if want := "<reader>: both <made> and <item> are read as rows; to choose, use Elements"; notes != want {
		t.Errorf("got the notes %q, want %q", notes, want)
	}
}
