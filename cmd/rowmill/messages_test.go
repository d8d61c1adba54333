package main

import "testing"

func TestMessagesNameFlags(t *testing.T) {
	for message, want := range map[string]string{
		`Extract(CSV(a (1).csv)) at pipeline.go:9: a.csv:2: use DayFirst or MonthFirst`: `a.csv:2: use --day-first or --month-first`,
		`Load(CSV(b)) at pipeline.go:9: add or drop the option CRLF`:                    `writing: add or drop the option --crlf`,
		`and call Compression`:          `and use --compression`,
		`to keep them, use Trim(false)`: `to keep them, use --trim=false`,
		`column "use Sheet": "a \" or Skip "; to convert them, use Schema`: `column "use Sheet": "a \" or Skip "; to convert them, use --type`,
		`with Sheet.xlsx or Oslo, the Sheet1`:                              `with Sheet.xlsx or Oslo, the Sheet1`,
	} {
		if got := inFlags(message); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}
