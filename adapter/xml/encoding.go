package xml

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowmill/rowmill/internal/xmlscan"
)

// asUTF8 decodes a document as its byte-order mark says, or else its declaration.
func asUTF8(r io.Reader) (io.Reader, error) {
	const look = 512
	in := bufio.NewReaderSize(r, look)
	head, err := in.Peek(look)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case starts("\xEF\xBB\xBF"):
		_, err = in.Discard(3)
		return in, err
	case starts("\xFF\xFE"), starts("<\x00"):
		return transform.NewReader(in, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder()), nil
	case starts("\xFE\xFF"), starts("\x00<"):
		return transform.NewReader(in, unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder()), nil
	}
	s := xmlscan.Scanner{Data: bytes.TrimSpace(head)}
	if s.Next() != xmlscan.Other || !bytes.HasPrefix(s.Data, []byte("<?xml")) {
		return in, nil
	}
	label := string(xmlscan.Find(s.Body[len("xml"):], "encoding"))
	if label == "" {
		return in, nil
	}
	declared, err := htmlindex.Get(label)
	name, _ := htmlindex.Name(declared)
	switch {
	case err != nil || name == "replacement":
		return nil, fmt.Errorf("the declared encoding %q is not known", label)
	case strings.HasPrefix(name, "utf-"): // a declaration that could be read as it stands is not in UTF-16
		return in, nil
	}
	return transform.NewReader(in, declared.NewDecoder()), nil
}
