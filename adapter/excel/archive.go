package excel

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/blockfile"
	"github.com/rowmill/rowmill/internal/deflate"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/rows"
)

const firstSheet, firstSheetPart = "Sheet1", "xl/worksheets/sheet1.xml"

// A fileFormat puts a sheet into an empty workbook. Its rows and cells do not say where they
// are, which the standard allows, so each block of them is the same wherever it ends up.
type fileFormat struct {
	noHeader bool
	empty    *zip.Reader
	// openings start a cell that holds a number under each format.
	openings [len(formatCodes)]string
}

// A style is one of the formats that are written.
type style int

const (
	plainStyle style = iota
	dateStyle
	dateTimeStyle
	dateTimeMillisStyle
	timeStyle
	timeMillisStyle
	durationStyle
	durationMillisStyle
)

var formatCodes = [...]string{
	dateStyle: "yyyy-mm-dd", dateTimeStyle: "yyyy-mm-dd hh:mm:ss", dateTimeMillisStyle: "yyyy-mm-dd hh:mm:ss.000",
	timeStyle: "hh:mm:ss", timeMillisStyle: "hh:mm:ss.000", durationStyle: "[h]:mm:ss", durationMillisStyle: "[h]:mm:ss.000",
}

func (f *fileFormat) makeEmpty(sheet string) (err error) {
	book := excelize.NewFile()
	defer func() { err = errors.Join(err, book.Close()) }()
	if !utf8.ValidString(sheet) || strings.ContainsFunc(sheet, func(r rune) bool { return r < ' ' }) {
		return errors.New("a sheet's name cannot have such characters")
	} else if err := book.SetSheetName(firstSheet, sheet); err != nil {
		return err
	}
	f.openings[plainStyle] = "<c><v>"
	for s := dateStyle; int(s) < len(formatCodes); s++ {
		id, err := book.NewStyle(&excelize.Style{CustomNumFmt: &formatCodes[s]})
		if err != nil {
			return err
		}
		f.openings[s] = fmt.Sprintf(`<c s="%d"><v>`, id)
	}
	archive, err := book.WriteToBuffer()
	if err == nil {
		f.empty, err = zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	}
	return err
}

func (f *fileFormat) String() string                    { return "Excel" }
func (f *fileFormat) Needs() (columns, types bool)      { return true, false }
func (f *fileFormat) Join(a, b deflate.Sum) deflate.Sum { return a.Then(b) }

func (f *fileFormat) height(count int64) int64 {
	if f.noHeader {
		return count
	}
	return count + 1
}

func (f *fileFormat) Check(columns []entry.Field, count int64) error {
	switch {
	case len(columns) == 0 && count > 0:
		return variants.ErrNoColumns
	case len(columns) > excelize.MaxColumns:
		return fmt.Errorf("there are %d columns, and a sheet has %d", len(columns), excelize.MaxColumns)
	case f.height(count) > excelize.TotalRows:
		return fmt.Errorf("there are more than the %d rows that a sheet has room for; to write several workbooks, use MaxRows", excelize.TotalRows-f.height(0))
	}
	return nil
}

func (f *fileFormat) Encode(a *rows.Arena, chunk rows.Rows, columns []entry.Field, fail rows.Fail) ([]byte, int, deflate.Sum) {
	plain, n := f.encodeRows(a, chunk, columns, fail)
	return deflate.Part(a, plain), n, deflate.SumOf(plain)
}

func (f *fileFormat) head(columns []entry.Field, count int64) (out []byte, err error) {
	out = fmt.Appendf(nil, `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`+"\n"+`<worksheet xmlns="%s"><dimension ref="A1:%s%d"/>`,
		excelize.NameSpaceSpreadSheet.Value, letters(max(len(columns)-1, 0)), max(f.height(count), 1))
	if len(columns) == 0 {
		return append(out, "<sheetData>"...), nil
	}
	out = append(out, "<cols>"...)
	for k, c := range columns { // a date that is wider than its column shows as ####
		width := min(max(utf8.RuneCountInString(c.Name)+2, 12), 50)
		if c.Type.Kind.IsTimestamp() || c.Type.Kind == entry.KindAny {
			width = max(width, 24)
		}
		out = fmt.Appendf(out, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, k+1, width)
	}
	if out = append(out, "</cols><sheetData>"...); f.noHeader {
		return out, nil
	}
	out = append(out, "<row>"...)
	for _, c := range columns {
		if out, err = appendTextCell(out, c.Name); err != nil {
			return nil, fmt.Errorf("the name of column %.40q: %w", c.Name, err)
		}
	}
	return append(out, "</row>"...), nil
}

func (f *fileFormat) Wrap(w io.Writer, columns []entry.Field, total blockfile.Total[deflate.Sum], blocks func(io.Writer) error) error {
	head, err := f.head(columns, total.Rows)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	for _, part := range slices.SortedFunc(slices.Values(f.empty.File), func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) }) {
		if part.Name == firstSheetPart {
			continue
		} else if err := archive.Copy(new(*part)); err != nil { // it changes the header, which other files share
			return err
		}
	}
	tail := []byte("</sheetData></worksheet>")
	sum := deflate.SumOf(head).Then(total.Summary).Then(deflate.SumOf(tail))
	if sum.Size >= math.MaxUint32 {
		return errors.New("the sheet would decompress to more than 4 GiB, which few programs can open; to write several workbooks, use MaxRows")
	}
	head, tail = deflate.Part(nil, head), append(deflate.Part(nil, tail), deflate.End...)
	const version, firstDay = 20, 1<<5 | 1 // of the zip format, and 1980-01-01 in it
	sheet, err := archive.CreateRaw(&zip.FileHeader{
		Name: firstSheetPart, Method: zip.Deflate, CreatorVersion: version, ReaderVersion: version, ModifiedDate: firstDay, // CreateRaw reads no other date
		CRC32: sum.CRC, UncompressedSize64: uint64(sum.Size), CompressedSize64: uint64(int64(len(head)+len(tail)) + total.Content.Size()),
	})
	if err == nil {
		_, err = sheet.Write(head)
	}
	if err == nil {
		err = blocks(sheet)
	}
	if err == nil {
		_, err = sheet.Write(tail)
	}
	if err != nil {
		return err
	}
	return archive.Close()
}
