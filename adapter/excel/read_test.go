package excel_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/rowmill/rowmill/adapter/excel"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/rows"
)

// The styles of a test's workbook are: 1 date, 2 date and time, 3 time, 4 duration, 5 a number with letters.
const styles = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-409]d\-mmm\ h:mm AM/PM;@"/><numFmt numFmtId="165" formatCode="[Red]0.0 &quot;days&quot;"/></numFmts>
<cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="21"/><xf numFmtId="46"/><xf numFmtId="165"/></cellXfs></styleSheet>`

const sharedStrings = `<sst><si><t>shared</t></si><si><r><rPr><b/></rPr><t>a </t></r><r><t>b_x000D__x005F_x0041_</t></r><rPh><t>no</t></rPh></si><si/></sst>`

func archive(properties, sheet string) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for name, text := range map[string]string{
		"_rels/.rels":     `<Relationships><Relationship Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook>` + properties + `<sheets><sheet name="S" r:id="1"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="x/worksheet" Target="/xl/s.xml"/>
			<Relationship Type="x/styles" Target="styles.xml"/><Relationship Type="x/sharedStrings" Target="strings.xml"/></Relationships>`,
		"xl/styles.xml": styles, "xl/strings.xml": sharedStrings, "xl/s.xml": sheet,
	} {
		part, _ := w.CreateHeader(&zip.FileHeader{Name: name}) // a Buffer takes every write
		_, _ = io.WriteString(part, text)
	}
	_ = w.Close()
	return file.Bytes()
}

func from(file []byte) excel.Extractor { return excel.ReadFrom(bytes.NewReader(file)) }

func text(s string) string { return `<c t="inlineStr"><is><t>` + s + `</t></is></c>` }

// oneColumn returns a sheet that has the cells under the heading v.
func oneColumn(cells ...string) string {
	return "<worksheet><sheetData><row>" + text("v") + "</row><row>" + strings.Join(cells, "</row><row>") + "</row></sheetData></worksheet>"
}

func number(style int, v string) string { return fmt.Sprintf(`<c s="%d"><v>%s</v></c>`, style, v) }

var cells = map[string]string{
	number(0, "0.10000000000000001"):                 `0.1`,
	number(0, "0.30000000000000004"):                 `0.30000000000000004`,
	number(0, "9007199254740993"):                    `9007199254740993`,
	number(0, "123456789012345678901"):               `"123456789012345678901"`,
	number(0, "3.0"):                                 `3`,
	number(5, "1.2345E-3"):                           `0.0012345`,
	number(1, "45351"):                               `"2024-02-29"`,
	number(1, "59"):                                  `"1900-02-28"`,
	number(1, "60"):                                  `60`,
	number(1, "61"):                                  `"1900-03-01"`,
	number(1, "-1"):                                  `-1`,
	number(1, "45351.5"):                             `"2024-02-29T12:00:00"`,
	number(2, "45351.9999999999"):                    `"2024-03-01T00:00:00"`,
	number(3, "0.33333333333333331"):                 `"08:00:00"`,
	number(4, "-1.5"):                                `"-36h0m0s"`,
	`<c t="b"><v>1</v></c>`:                          `true`,
	`<c t="d"><v>2024-02-29T01:02:03Z</v></c>`:       `"2024-02-29T01:02:03"`,
	`<c t="s"><v>1</v></c>`:                          `"a b\r_x0041_"`,
	`<c t="s"><v>2</v></c>`:                          `""`,
	text("007 &amp; é"):                              `"007 & é"`,
	`<c><f>1+1</f><v>2</v></c>`:                      `2`,
	`<c t="str"><f t="shared"/><v>a&lt;</v></c>`:     `"a<"`,
	"<x:c r='A2' >\n<x:v> 3 </x:v><x:extLst/></x:c>": `3`,
}

func TestCellsKeepTheirValues(t *testing.T) {
	for cell, want := range cells {
		testformat.Reads(t, from(archive("", oneColumn(cell))), `{"v":`+want+`}`)
	}
	testformat.Reads(t, from(archive(`<workbookPr date1904="1"/>`, oneColumn(number(1, "0"), number(1, "60")))), `{"v":"1904-01-01"}`, `{"v":"1904-03-01"}`)
}

func TestColumnsTakeATypeThatHoldsEveryCell(t *testing.T) {
	read := func(cells ...string) excel.Extractor { return from(archive("", oneColumn(cells...))) }
	testformat.Reads(t, read(number(0, "1"), text("N/A"), number(0, "1.5")), `{"v":1.0}`, `{"v":null}`, `{"v":1.5}`)
	testformat.Reads(t, read(number(0, "9007199254740993"), number(0, "1.5")), `{"v":"9007199254740993"}`, `{"v":"1.5"}`)
	testformat.Reads(t, read(number(1, "45351"), number(2, "45351.25")), `{"v":"2024-02-29T00:00:00"}`, `{"v":"2024-02-29T06:00:00"}`)
	mixed := read(number(0, "1"), text("02"), text("N/A"))
	expect.Equal(t, testformat.Reads(t, mixed, `{"v":"1"}`, `{"v":"02"}`, `{"v":"N/A"}`), `column "v" is text, since its cells differ in type; to convert them, use Schema`)
	ints := rows.NewSchema(entry.Field{Name: "v", Type: entry.Int64Type})
	testformat.Reads(t, mixed.Schema(ints), `{"v":1}`, `{"v":2}`, `{"v":null}`)
	testformat.Refuses(t, read(number(0, "1.5")).Schema(ints), `[S]:2: column "v": "1.5"`)
	dates := rows.NewSchema(entry.Field{Name: "v", Type: entry.DateType})
	testformat.Reads(t, read(number(0, "45351"), text("2024-03-01")).Schema(dates), `{"v":"2024-02-29"}`, `{"v":"2024-03-01"}`)
	testformat.Refuses(t, read(number(0, "60")).Schema(dates), "is no date or time")
}

func TestLateCellWidensItsColumn(t *testing.T) {
	many := strings.Split(strings.Repeat(number(0, "1")+"|", 60_000)+number(0, "0.5"), "|")
	e := from(archive("", oneColumn(many...)))
	flowtest.Equal(t, flow.Extract(e).Aggregate(expr.Col("v").Sum().As("sum")), "sum\n60000.5")
	flowtest.Equal(t, flow.Extract(e).Limit(1), "v\n1")
	many[len(many)-1] = number(0, "1") + text("stray")
	testformat.Refuses(t, from(archive("", oneColumn(many...))), `[S]:60002: "stray": cell B60002 lies outside the table`)
}

func TestFormulaWithoutAValueIsNeverNull(t *testing.T) {
	failed := from(archive("", oneColumn(number(0, "1"), `<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`)))
	testformat.Refuses(t, failed, `[S]:3: column "v": "#DIV/0!": cell A3 holds an error`)
	testformat.Reads(t, failed.ErrorsAsNull(), `{"v":1}`, `{"v":null}`)
	testformat.Reads(t, failed.AllText(), `{"v":"1"}`, `{"v":"#DIV/0!"}`)
	for _, cell := range []string{`<c><f>1+1</f><v/></c>`, `<c t="str"><f>A1</f></c>`} {
		testformat.Refuses(t, from(archive("", oneColumn(cell))).ErrorsAsNull(), "the formula in cell A2 has no saved result")
	}
	notes := testformat.Reads(t, from(archive(`<calcPr fullCalcOnLoad="1"/>`, oneColumn(`<c><f>1+1</f><v>0</v></c>`, `<c t="str"><f>""</f><v/></c>`))), `{"v":0}`)
	expect.Equal(t, strings.Contains(notes, "may be placeholders"), true)
}

func TestReportAsPeopleLayItOut(t *testing.T) {
	book := excelize.NewFile()
	_, err := book.NewSheet("Sales")
	expect.Is(t, err, nil)
	for cell, values := range map[string][]any{
		"B1": {"Sales, by region"}, "B3": {" region ", "n", "n", nil, "ok"},
		"B4": {"north", 1, 2, "x", true}, "C5": {3, 4}, "B7": {"south", 5},
	} {
		expect.Is(t, book.SetSheetRow("Sales", cell, &values), nil)
	}
	expect.Is(t, book.MergeCell("Sales", "B1", "F1"), nil)
	expect.Is(t, book.MergeCell("Sales", "B4", "B5"), nil)
	file, err := book.WriteToBuffer()
	expect.Is(t, err, nil)
	e := from(file.Bytes())
	want := []string{
		`{"region":"north","n":1,"n_2":2,"column_4":"x","ok":true}`,
		`{"region":null,"n":3,"n_2":4,"column_4":null,"ok":null}`,
		`{"region":"south","n":5,"n_2":null,"column_4":null,"ok":null}`,
	}
	notes := testformat.Reads(t, e.Sheet("sales"), want...)
	expect.Equal(t, strings.Contains(notes, "passed over the title") && strings.Contains(notes, "use FillMerged") && strings.Contains(notes, "blank rows"), true)
	testformat.Reads(t, e.SheetNumber(2).Skip(2), want...)
	testformat.Reads(t, excel.ReadFrom(bytes.NewBuffer(file.Bytes())).Sheet("Sales").Skip(6).NoHeader(), `{"column_1":"south","column_2":5}`)
	want[1] = strings.Replace(want[1], "null", `"north"`, 1)
	testformat.Reads(t, e.Sheet("Sales").FillMerged(), want...)
	testformat.Refuses(t, e.Sheet("Sails"), `there is no sheet "Sails"; the workbook has ["Sheet1" "Sales"]`)
	testformat.Refuses(t, e.MaxWorkbookSize(1000), "raise MaxWorkbookSize")
}

func TestOtherFilesAreNamed(t *testing.T) {
	encrypted, err := excelize.Encrypt(archive("", oneColumn()), &excelize.Options{Password: "p"})
	expect.Is(t, err, nil)
	whole := archive("", oneColumn(number(0, "12345")))
	for want, file := range map[string][]byte{
		"is encrypted":          encrypted,
		"old .xls format":       []byte("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1" + strings.Repeat("\x00", 600)),
		"not an .xlsx":          []byte("id,name\n"),
		"cut short":             whole[:len(whole)/2],
		"checksum":              bytes.Replace(whole, []byte("12345"), []byte("12346"), 1),
		"rows are out of order": archive("", `<a><sheetData><row r="2"/><row r="1"/></sheetData></a>`),
		"XML is malformed":      archive("", `<a><sheetData><row r="1">`),
		`row 2: column A: the workbook is damaged: "9"`: archive("", oneColumn(`<c t="s"><v>9</v></c>`)),
	} {
		testformat.Refuses(t, from(file), want)
	}
}

func TestCorpus(t *testing.T) {
	flowtest.Equal(t, flow.Extract(excel.Read(testservice.Corpus(t, "csvkit/dummy.xlsx"))), "a | b | c\n1 | 2 | 3")
	f := flow.Extract(excel.Read(testservice.Corpus(t, "csvkit/test.xlsx")))
	flowtest.Equal(t, f.Aggregate(expr.Count().As("rows"), expr.Col("integer").Sum().As("sum")), "rows | sum\n5 | 267")
	flowtest.Equal(t, f.Limit(2).Select("date", "datetime", "boolean", "column_8"), `
		date       | datetime            | boolean | column_8
		1971-01-01 | 1971-01-01T04:14:00 | true    | null
		1948-01-01 | 1948-01-01T14:57:13 | true    | Extra data beyond headers will be trimmed`)
}

func FuzzRead(f *testing.F) {
	for cell := range cells {
		f.Add(oneColumn(cell, number(0, "1")))
	}
	f.Add(`<a><sheetData><row r="2">` + text("a") + `</row><row><c r="B3"><v>1</v></c></row></sheetData><mergeCells><mergeCell ref="B3:C4"/></mergeCells></a>`)
	f.Fuzz(func(t *testing.T, sheet string) {
		testformat.Survives(t, from(archive("", sheet)))
		testformat.Survives(t, from(archive("", sheet)).FillMerged().NoHeader())
	})
}

func TestSheetWithAPrefixOverManyBlocks(t *testing.T) {
	var sheet strings.Builder
	sheet.WriteString(`<x:worksheet><x:sheetData><x:row r="3"><x:c t="s"><x:v>0</x:v></x:c></x:row>`)
	for i := range 20_000 {
		fmt.Fprintf(&sheet, "\n<x:row r='%d'/><x:row><x:c><x:v>%d</x:v></x:c></x:row>", 4+3*i, i)
	}
	const end = `</x:sheetData><x:rowBreaks/></x:worksheet>`
	flowtest.Equal(t, flow.Extract(from(archive("", sheet.String()+end))).Aggregate(expr.Col("shared").Sum().As("sum")), "sum\n199990000")
	testformat.Refuses(t, from(archive("", sheet.String()+`<x:row><x:c t="e"><x:v>#REF!</x:v></x:c></x:row>`+end)), "cell A60003 holds an error")
}

func TestNumberFormats(t *testing.T) {
	for code, want := range map[string]string{
		"0.0 km": "6", "0 m/s": "6", "USD 0.00": "6", "00000": "6", "0.00E+00": "6", "yyyy-mm-dd hh:mm:ss.000": `"1900-01-06T00:00:00"`, "[$-F800]dddd": `"1900-01-06"`,
	} {
		book := excelize.NewFile()
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &code})
		expect.Is(t, errors.Join(err, book.SetSheetCol("Sheet1", "A1", &[]any{"v", 6}), book.SetCellStyle("Sheet1", "A2", "A2", style)), nil)
		file, err := book.WriteToBuffer()
		expect.Is(t, err, nil)
		notes := testformat.Reads(t, from(file.Bytes()), `{"v":`+want+`}`)
		expect.Equal(t, strings.Contains(notes, "leading zeros"), code == "00000")
	}
}

func TestYearsUnderATitleAndATotal(t *testing.T) {
	sheet := `<a><sheetData><row>` + text("Output") + `</row><row r="3">` + text("land") + number(0, "2019") + number(0, "2020") +
		`</row><row>` + text("NO") + number(0, "1") + number(0, "2") + `</row><row>` + text("Total") + number(0, "1") + `</row></sheetData></a>`
	notes := testformat.Reads(t, from(archive("", sheet)), `{"land":"NO","2019":1,"2020":2}`, `{"land":"Total","2019":1,"2020":null}`)
	expect.Equal(t, strings.Contains(notes, "row 5 looks like a total"), true)
}
