package plan

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/rowmill/rowmill/internal/human"
)

// A Box is a stage in a diagram.
type Box struct {
	Call   string
	Notes  []string // further lines
	Inputs []int    // by ID
}

// InputIDs returns the IDs of the stage's inputs.
func (s *Stage) InputIDs() (ids []int) {
	for _, input := range s.Inputs {
		ids = append(ids, input.ID)
	}
	return ids
}

// Diagram draws a bound plan, with what is asked of each source.
func (p *Plan) Diagram() string {
	boxes := make([]Box, len(p.Stages))
	for id, stage := range p.Stages {
		if boxes[id] = (Box{Call: stage.String(), Inputs: stage.InputIDs()}); stage.Extractor != nil {
			boxes[id].Notes = stage.demands()
		}
	}
	return Mermaid(boxes)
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
		if box.Inputs == nil || strings.HasPrefix(box.Call, "Load(") {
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
