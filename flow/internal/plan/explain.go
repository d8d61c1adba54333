package plan

import (
	"fmt"
	"strings"
)

// Explain shows a bound plan: its steps in the order in which they run, and what is asked of each source.
func (p *Plan) Explain(skipping bool) string {
	var b strings.Builder
	line := func(format string, arguments ...any) { b.WriteString(fmt.Sprintf(format, arguments...) + "\n") }
	for i, segment := range p.Segments {
		line("step %d", i+1)
		if head := segment.Head; head.Extractor != nil {
			line("  %s", head)
		} else {
			line("  results of %s", head)
		}
		for _, demand := range segment.Head.demands() {
			line("    %s", demand)
		}
		body, limit := PushLimit(segment.Body, skipping)
		if limit > 0 {
			line("    limit: %d", limit)
		}
		for _, stage := range body {
			if stage.Transformer != nil && !stage.Op.Parallel {
				line("  %s, in order", stage)
			} else {
				line("  %s", stage)
			}
		}
		if segment.Into != nil {
			line("  into %s", segment.Into)
		}
	}
	line("schema: %s", p.Last().Schema)
	return b.String()
}

// demands says what is asked of the stage that heads a segment.
func (s *Stage) demands() []string {
	lines := []string{fmt.Sprint("columns: ", s.Wanted)}
	for _, condition := range s.Where {
		lines = append(lines, fmt.Sprint("where: ", condition))
	}
	return lines
}
