package plan

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/rowmill/rowmill/internal/human"
)

// A Box is a stage in a diagram. It refers to nothing that the run held.
type Box struct {
	Call   string
	Notes  []string // further lines
	Inputs []int    // by ID
	Stores bool     // it is a source or a target
}

// Boxes returns a box for each stage, by ID, which notes what a source is asked for.
func Boxes(stages []*Stage) []Box {
	boxes := make([]Box, len(stages))
	for id, stage := range stages {
		box := Box{Call: stage.String(), Stores: stage.Extractor != nil || stage.Loader != nil}
		for _, input := range stage.Inputs {
			box.Inputs = append(box.Inputs, input.ID)
		}
		if stage.Extractor != nil {
			box.Notes = stage.demands()
		}
		boxes[id] = box
	}
	return boxes
}

// Mermaid draws boxes as a flowchart.
func Mermaid(boxes []Box) string {
	var b strings.Builder
	b.WriteString("flowchart TD\n")
	for id, box := range boxes {
		label, shape := escape(box.Call), `["%s"]`
		for _, note := range box.Notes {
			label += "<br>" + escape(note)
		}
		if box.Stores {
			shape = `[("%s")]`
		}
		fmt.Fprintf(&b, "  s%d"+shape+"\n", id, label)
		for _, input := range box.Inputs {
			fmt.Fprintf(&b, "  s%d --> s%d\n", input, id)
		}
	}
	return b.String()
}

// escape writes as a numbered entity whatever Mermaid could take for syntax, Markdown, HTML, maths or an icon.
func escape(text string) string {
	var b strings.Builder
	for _, r := range human.Line(text) {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" (),./=", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
