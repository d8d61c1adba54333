package batch

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rowmill/rowmill/internal/human"
)

// Elapsed returns how long the step's last start took, or 0 if that has no saved end.
func (r Report) Elapsed() time.Duration {
	if r.Started.IsZero() || r.Ended.IsZero() {
		return 0
	}
	return r.Ended.Sub(r.Started)
}

// String gives a table of the steps with their counts over all executions, then the failure and the leftovers.
func (r Report) String() string {
	text := human.Table(2, r.lines("", [][]string{{"step", "status", "read", "written", "filtered", "skipped", "time"}}))
	for line := range strings.Lines(r.Failure) {
		text += "error: " + human.Line(strings.TrimSuffix(line, "\n")) + "\n"
	}
	for _, leftover := range r.Leftovers {
		text += "staged: " + human.Line(leftover.Text) + "\n"
	}
	return strings.TrimSuffix(text, "\n")
}

// shownChildren is how many partitions are listed before those that completed are only counted.
const shownChildren = 16

func (r Report) lines(indent string, lines [][]string) [][]string {
	status, elapsed := string(r.Status), ""
	if r.ExitCode != "" && r.ExitCode != status {
		status += " (" + r.ExitCode + ")"
	}
	if r.Elapsed() > 0 {
		elapsed = human.Duration(r.Elapsed())
	}
	counts := human.Counts(r.Total.Read, r.Total.Written, r.Total.Filtered, r.Total.Skipped)
	lines = append(lines, slices.Concat([]string{indent + r.Name, status}, counts, []string{elapsed}))
	hidden := 0
	for i, step := range r.Steps {
		if i >= shownChildren && step.Status == Completed && r.Context.Has(plannedKey) {
			hidden++
		} else {
			lines = step.lines(indent+"  ", lines)
		}
	}
	if hidden > 0 {
		lines = append(lines, []string{fmt.Sprintf("%s  and %d more", indent, hidden), string(Completed)})
	}
	return lines
}

// String names the execution, and goes on as [Report.String].
func (e Execution) String() string {
	heading := fmt.Sprintf("instance %s, execution %d", e.InstanceID, e.Number)
	if len(e.Params) > 0 {
		heading += ", " + e.Params.Text()
	}
	return heading + "\n" + e.Report.String()
}

// Text gives the parameters on one line, as name=value in order of name.
func (p Params) Text() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		value, _ := plainParam(p[name])
		if t, ok := value.(time.Time); ok {
			value = t.Format(time.RFC3339Nano)
		}
		pairs = append(pairs, fmt.Sprintf("%s=%v", name, value))
	}
	return human.Line(strings.Join(pairs, " "))
}

// MarshalJSON gives an object of the values. A float that JSON lacks is a string.
func (p Params) MarshalJSON() ([]byte, error) {
	values := make(map[string]any, len(p))
	for name := range p {
		values[name], _ = plainParam(p[name])
		if f, ok := values[name].(float64); ok && (math.IsNaN(f) || math.IsInf(f, 0)) {
			values[name] = fmt.Sprint(f)
		}
	}
	return json.Marshal(values)
}
