package extractor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// A framer finds the records of a text format. A format's [Source] embeds *[files], implements
// framer, and answers Scan with [files.scan], Split with [files.split], and Schema with
// [fileset.Set.Schema].
type framer interface {
	// ownSchema returns the columns that the files themselves hold.
	ownSchema() rows.Schema
	// start returns where a file's first record begins.
	start(file int) mark
	// frame takes whole records off the front of a block: at the end of the file, all of them.
	// Where it cuts depends on the block alone.
	frame(b block, columns rows.ColumnSet, memory Memory) (frame, error)
}

// A sampler is a [framer] whose first state in a file follows from the text there.
type sampler interface {
	sampleSize() int
	firstState(sample []byte) int64
}

// A mark is a place between two records.
type mark struct {
	File   int   `json:"file"`
	Offset int64 `json:"offset"`
	Line   int64 `json:"line"`            // from 1
	State  int64 `json:"state,omitempty"` // the framer's own
}

// A block is text that starts at a record. It has [rows.Slack] spare bytes behind it, and once
// it is framed, its decoder may overwrite whatever follows the frame.
type block struct {
	mark
	source string
	data   []byte
	eof    bool // the file ends where data does
}

// A frame is the whole records at the front of a block.
type frame struct {
	size    int   // in bytes; 0 asks for a larger block
	lines   int64 // line ends in those bytes
	records int64 // at least this many; it lets a scan stop at its limit
	state   int64 // for the next block
	decode  func() (Decoded, error)
}

// A span is a part of the files, from one block's start to another's.
type span struct {
	From      mark `json:"from"` // a Line of 0 means the start of the file
	To        mark `json:"to"`
	BlockSize int  `json:"blockSize"` // that leads from one to the other
}

var (
	markFormat = stored.Format[mark]{Name: "position in a text file", Version: 1}
	spanFormat = stored.Format[span]{Name: "part of a text file", Version: 1}
)

func (f *files) scan(format framer, scan Scan) (Cutter, error) {
	part := span{To: mark{File: len(f.list)}, BlockSize: f.blockSize}
	var err error
	if scan.Part != nil {
		part, err = spanFormat.Decode(scan.Part)
	}
	at := part.From
	if scan.From != nil && err == nil {
		at, err = markFormat.Decode(scan.From)
	}
	if err != nil {
		return nil, err
	}
	paths, err := f.set.Select(format.ownSchema(), scan.Columns, scan.Where)
	if err != nil {
		return nil, err
	}
	return &fileCutter{files: f, format: format, scan: scan, paths: paths, span: part, at: at}, nil
}

type fileCutter struct {
	files   *files
	format  framer
	scan    Scan
	paths   fileset.Selection
	span    span
	at      mark
	text    *textReader // of the file that at is in, if it is open
	carry   []byte      // read, and not yet framed
	records int64
}

type filePiece struct {
	at     mark
	decode func() (Decoded, error)
	paths  *fileset.Selection
}

func (p filePiece) Decode() (Decoded, error) {
	d, err := p.decode()
	if err := p.paths.Complete(p.at.File, d.Chunks); err != nil {
		return Decoded{}, err
	}
	return d, err
}

func (p filePiece) Position() []byte { return markFormat.Encode(p.at) }

func (c *fileCutter) Cut(ctx context.Context, memory Memory) (Piece, error) {
	for {
		if c.done() {
			if err := c.closeFile(ctx); err != nil {
				return nil, err
			}
			return nil, io.EOF
		}
		if c.paths.Skips(c.at.File) {
			c.at = mark{File: c.at.File + 1}
			continue
		}
		if err := c.openFile(ctx); err != nil {
			return nil, err
		} else if c.done() { // the next part starts at this file's first record
			continue
		}
		b, framed, err := c.nextFrame(memory)
		last := err == nil && b.eof && framed.size == len(b.data)
		if last {
			err = c.closeFile(ctx)
		}
		if err != nil {
			c.carry = nil // a retry opens the file again at the mark
			return nil, errors.Join(err, c.Close())
		}
		c.carry = append(c.carry[:0], b.data[framed.size:]...)
		c.at = mark{b.File, b.Offset + int64(framed.size), b.Line + framed.lines, framed.state}
		c.records += framed.records
		if last {
			c.at = mark{File: b.File + 1}
		}
		if framed.decode != nil {
			return filePiece{b.mark, framed.decode, &c.paths}, nil
		}
	}
}

func (c *fileCutter) done() bool {
	end := c.span.To
	return c.at.File > end.File || c.at.File == end.File && c.at.Offset >= end.Offset ||
		c.scan.Limit > 0 && c.records >= c.scan.Limit
}

func (c *fileCutter) openFile(ctx context.Context) (err error) {
	if c.text != nil {
		return nil
	}
	at := c.at
	if at.Line == 0 {
		at = c.format.start(c.at.File)
		at.File = c.at.File
	}
	c.text, err = c.files.read(ctx, at.File, at.Offset)
	if s, ok := c.format.(sampler); ok && err == nil && c.at.Line == 0 {
		if c.carry, err = readUpTo(c.text, c.carry, s.sampleSize()); err == nil {
			at.State = s.firstState(c.carry)
		} else {
			err = fmt.Errorf("%s: %w", c.files.list[at.File].Name, err)
		}
	}
	// This ties the reader to the listed version, also for a scan that stops before the check at the file's end.
	if err = cmp.Or(c.files.set.CheckUnchanged(ctx, at.File), err); err != nil {
		c.carry = nil
		return errors.Join(err, c.Close())
	}
	c.at = at
	return nil
}

func (c *fileCutter) closeFile(ctx context.Context) error {
	if c.text == nil {
		return nil
	}
	return errors.Join(c.Close(), c.files.set.CheckUnchanged(ctx, c.at.File))
}

func (c *fileCutter) Close() error {
	if c.text == nil {
		return nil
	}
	text := c.text
	c.text = nil
	return text.Close()
}

// nextFrame reads a block, and a larger one until it holds a record. The sizes depend only on
// the mark and the span, so a scan that starts at any block's mark cuts the same blocks.
func (c *fileCutter) nextFrame(memory Memory) (block, frame, error) {
	b := block{mark: c.at, source: c.files.list[c.at.File].Name, data: c.carry}
	for size := min(c.span.BlockSize, c.files.maxRecord); ; size = min(2*size, c.files.maxRecord) {
		if err := c.fill(&b, size, memory.Chunks); err != nil {
			return b, frame{}, fmt.Errorf("%s: %w", b.source, err)
		}
		view := b
		if len(b.data) > size {
			view.data, view.eof = b.data[:size], false
		}
		framed, err := c.format.frame(view, c.scan.Columns, memory)
		switch {
		case err != nil || framed.size > 0 || view.eof && len(view.data) == 0:
			return b, framed, err
		case view.eof:
			err = io.ErrUnexpectedEOF
		case size >= c.files.maxRecord:
			err = fmt.Errorf("the record is longer than the limit of %d bytes; if a quote is not left open, raise MaxRecordSize", c.files.maxRecord)
		default:
			continue
		}
		return b, framed, &rows.ValueError{Place: rows.Place{Source: b.source, Line: b.Line}, Err: err}
	}
}

// fill moves the block to new memory and reads until it has size bytes or the file ends.
func (c *fileCutter) fill(b *block, size int, a *rows.Arena) error {
	room := size
	if left := c.files.list[b.File].Size - b.Offset; left < int64(size) { // a guess, which spares a small input a large buffer
		room = min(size, max(int(left)+1, 16<<10))
	}
	for {
		b.data = append(rows.Alloc[byte](a, max(room, len(b.data)))[:0], b.data...)
		for len(b.data) < room && !b.eof {
			n, err := c.text.Read(b.data[len(b.data):room])
			if b.data = b.data[:len(b.data)+n]; err == io.EOF { //nolint:errorlint // a wrapped one is a failure
				b.eof = true
			} else if err != nil {
				return err
			}
		}
		if len(b.data) == size {
			b.eof = false // whether a reader says so now or next time must not move a cut
		}
		if b.eof || room == size {
			return nil
		}
		room = size
	}
}
