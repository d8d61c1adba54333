package excel

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
)

const (
	maxSmallPart = 128 << 20 // bytes of a part that lists sheets or styles
	maxStrings   = 1 << 30   // bytes of the part that holds the shared text, which stays in memory
)

// A workbook is what must be known of an archive to read one of its sheets.
type workbook struct {
	parts   map[string]*zip.File // by name in lower case
	sheets  []sheet
	formats []numberFormat // by style
	// strings is the text that cells share, once it has been read from stringsPart.
	strings     textList
	stringsPart string
	// since1904 means that dates count from that year, and stale that its writer did not work the formulas out.
	since1904, stale bool
}

type sheet struct {
	name, part string
	hidden     bool
}

func openWorkbook(r io.ReaderAt, size, maxSize int64) (*workbook, error) {
	archive, err := zip.NewReader(r, size)
	if errors.Is(err, zip.ErrFormat) || errors.Is(err, io.EOF) {
		return nil, whyNotArchive(r, size)
	} else if err != nil {
		return nil, err
	}
	w := &workbook{parts: map[string]*zip.File{}}
	left := uint64(maxSize)
	for _, f := range archive.File { // a part that outgrows its stated size fails as it is read
		if f.UncompressedSize64 > left {
			return nil, fmt.Errorf("the workbook decompresses to more than the limit of %d bytes; if it is really so large, raise MaxWorkbookSize", maxSize)
		}
		left -= f.UncompressedSize64
		w.parts[partKey(f.Name)] = f
	}
	return w, w.readIndex()
}

func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// whyNotArchive tells apart the other things that are saved under a workbook's name.
func whyNotArchive(r io.ReaderAt, size int64) error {
	const look = 1 << 20 // a compound file's directory is near one of its ends
	head, tail := make([]byte, min(size, look)), make([]byte, min(size, look))
	if _, err := r.ReadAt(head, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if _, err := r.ReadAt(tail, size-int64(len(tail))); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	compound := bytes.HasPrefix(head, []byte("\xD0\xCF\x11\xE0"))
	switch encrypted := strings.Join(strings.Split("EncryptedPackage", ""), "\x00"); {
	case compound && bytes.Contains(slices.Concat(head, tail), []byte(encrypted)):
		return errors.New("the workbook is encrypted; save a copy without its password")
	case compound:
		return errors.New("this is a workbook in the old .xls format; save it as .xlsx")
	case bytes.HasPrefix(head, []byte("PK")):
		return errors.New("the workbook is cut short or damaged")
	}
	return fmt.Errorf("this is not an .xlsx workbook: it starts with %.20q", head)
}

func (w *workbook) open(name string, most uint64) (io.ReadCloser, error) {
	f := w.parts[partKey(name)]
	if f == nil {
		return nil, fmt.Errorf("the workbook is damaged: it lacks %s", name)
	} else if f.UncompressedSize64 > most {
		return nil, fmt.Errorf("%s has %d bytes, and the limit is %d", name, f.UncompressedSize64, most)
	}
	return f.Open()
}

func (w *workbook) unmarshal(name string, into any) error {
	r, err := w.open(name, maxSmallPart)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(r) // to its end, where the checksum is tested
	if err == nil {
		err = xml.Unmarshal(text, into)
	}
	if err := errors.Join(err, r.Close()); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// A link leads from one part to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// links returns those of a part, with only the last word of each type, and with whole names as targets.
func (w *workbook) links(part string) ([]link, error) {
	var list struct {
		Links []link `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	err := w.unmarshal(folder+"_rels/"+name+".rels", &list)
	for i := range list.Links {
		l := &list.Links[i]
		if l.Type = path.Base(l.Type); !path.IsAbs(l.Target) {
			l.Target = path.Join(folder, l.Target)
		}
	}
	return list.Links, err
}

func (w *workbook) mainPart() (string, error) {
	if w.parts["_rels/.rels"] == nil {
		return "", errors.New("this archive is not an .xlsx workbook; if it is an .ods file, save it as .xlsx")
	}
	links, err := w.links("")
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(links, func(l link) bool { return l.Type == "officeDocument" })
	if i < 0 {
		return "", errors.New("this archive is not an .xlsx workbook")
	} else if path.Ext(links[i].Target) == ".bin" {
		return "", errors.New("this is a workbook in the binary .xlsb format; save it as .xlsx")
	}
	return links[i].Target, nil
}

func (w *workbook) readIndex() error {
	var index struct {
		XMLName    xml.Name `xml:"workbook"`
		Properties struct {
			Since1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			Link  string `xml:"id,attr"`
			State string `xml:"state,attr"`
		} `xml:"sheets>sheet"`
	}
	main, err := w.mainPart()
	if err == nil {
		err = w.unmarshal(main, &index)
	}
	if err != nil {
		return err
	}
	w.since1904, w.stale = index.Properties.Since1904, index.Calculation.OnLoad
	links, err := w.links(main)
	grids := map[string]string{}
	for i := 0; i < len(links) && err == nil; i++ {
		switch l := links[i]; {
		case l.Type == "worksheet":
			grids[l.ID] = l.Target
		case w.parts[partKey(l.Target)] == nil: // some writers link to parts that they had no need of
		case l.Type == "styles":
			err = w.readStyles(l.Target)
		case l.Type == "sharedStrings":
			w.stringsPart = l.Target
		}
	}
	for _, s := range index.Sheets {
		if part, ok := grids[s.Link]; ok {
			w.sheets = append(w.sheets, sheet{s.Name, part, s.State == "hidden" || s.State == "veryHidden"})
		}
	}
	return err
}

func (w *workbook) sheetNames() (names []string) {
	for _, s := range w.sheets {
		names = append(names, s.name)
	}
	return names
}

// choose returns the sheet of a name, or else of a number, or else the first that is shown.
func (w *workbook) choose(name string, number int) (sheet, error) {
	i, wanted := number-1, fmt.Sprint("number ", number)
	if name != "" {
		i, wanted = slices.IndexFunc(w.sheets, func(s sheet) bool { return strings.EqualFold(s.name, name) }), fmt.Sprintf("%q", name)
	} else if number == 0 {
		i, wanted = slices.IndexFunc(w.sheets, func(s sheet) bool { return !s.hidden }), "to show"
	}
	if i < 0 || i >= len(w.sheets) {
		return sheet{}, fmt.Errorf("there is no sheet %s; the workbook has %q", wanted, w.sheetNames())
	}
	return w.sheets[i], nil
}
