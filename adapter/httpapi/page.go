package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/batch"
)

// A page is what a reply's body holds, still as JSON text.
type page struct {
	records [][]byte
	next    []byte // what the paging's pointer leads to, or nil
}

func (p page) digest() uint64 {
	h := xxh3.New()
	for _, record := range p.records {
		_, _ = h.Write(record) // it never fails
	}
	return h.Sum64()
}

// A walk goes once through a body, and so checks that all of it is JSON.
type walk struct {
	*jsontext.Decoder
	body           []byte
	rowsAt, nextAt jsontext.Pointer
	oneWillDo      bool // the rows may be one object
	found          bool
	page
}

const byteOrderMark = "\xef\xbb\xbf"

func (s *source) split(r reply) (page, error) {
	if r.status == http.StatusNoContent {
		return page{}, nil
	}
	body := bytes.TrimPrefix(r.body, []byte(byteOrderMark))
	w := walk{
		// A flaw within a record is that record's alone, and is found when it is decoded.
		Decoder: jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)),
		body:    body, rowsAt: jsontext.Pointer(s.pointer), nextAt: jsontext.Pointer(s.paging.Pointer), oneWillDo: s.paging.Style == byLink || s.paging.Style == onePage,
	}
	err := w.visit("")
	_, syntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return page{}, batch.Transient(fmt.Errorf("the reply was cut short after %d bytes", len(body)))
	case syntax:
		return page{}, fmt.Errorf("the reply, of type %q, is not JSON: %w", r.header.Get("Content-Type"), err)
	case err != nil:
		return page{}, err
	case len(bytes.TrimSpace(body[w.InputOffset():])) > 0:
		return page{}, errors.New("the reply goes on after its JSON value")
	case !w.found:
		return page{}, fmt.Errorf("the JSON pointer %q leads nowhere in the reply %.200q", s.pointer, s.guard.hide(string(body)))
	}
	return w.page, nil
}

func (w *walk) visit(at jsontext.Pointer) (err error) {
	switch kind := w.PeekKind(); {
	case at == w.rowsAt:
		return w.takeRows(kind)
	case at == w.nextAt && at != "":
		w.next, err = w.take()
		return err
	case kind != '{' && kind != '[' || !at.Contains(w.rowsAt) && !at.Contains(w.nextAt):
		return w.SkipValue()
	case kind == '[':
		return w.each(func(i int) error { return w.visit(at.AppendToken(strconv.Itoa(i))) })
	}
	return w.each(func(int) error {
		name, err := w.ReadToken()
		if err != nil {
			return err
		}
		return w.visit(at.AppendToken(name.String()))
	})
}

// each calls member for each item of an array, or each name of an object.
func (w *walk) each(member func(i int) error) error {
	_, err := w.ReadToken()
	for i := 0; err == nil && w.PeekKind() != ']' && w.PeekKind() != '}'; i++ {
		err = member(i)
	}
	if err == nil {
		_, err = w.ReadToken()
	}
	return err
}

func (w *walk) take() ([]byte, error) {
	value, err := w.ReadValue()
	end := int(w.InputOffset())
	return w.body[end-len(value) : end], err
}

func (w *walk) takeRows(kind jsontext.Kind) error {
	if w.found {
		return fmt.Errorf("the JSON pointer %q is ambiguous: an object has one of its keys twice", w.rowsAt)
	}
	w.found = true
	record := func(int) error {
		text, err := w.take()
		w.records = append(w.records, text)
		return err
	}
	switch {
	case kind == '[':
		return w.each(record)
	case kind == '{' && w.oneWillDo:
		return record(0)
	}
	if err := w.SkipValue(); err != nil || kind == 'n' {
		return err
	}
	return fmt.Errorf("the JSON pointer %q does not lead to an array: say with Pointer where the rows are", w.rowsAt)
}
