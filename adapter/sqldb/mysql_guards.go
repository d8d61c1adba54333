package sqldb

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/entry"
)

// addMySQLGuards refuses the values that MySQL changes without even a warning. The driver does not
// tell enough of a column for that.
func addMySQLGuards(ctx context.Context, on querier, table string, columns []column) error {
	var name, sqlType, extra string
	into := []any{&name, &sqlType, new(any), new(any), new(any), &extra}
	return eachRow(ctx, on, "SHOW COLUMNS FROM "+table, nil, into, func() {
		i := slices.IndexFunc(columns, func(c column) bool { return c.name == name })
		switch {
		case i < 0: // it is invisible
		case strings.Contains(extra, "auto_increment"):
			columns[i].guard = refuse("the column would count up in place of 0", func(v entry.Value) bool { return v.String() == "0" })
		default:
			columns[i].guard = mysqlGuard(sqlType)
		}
	})
}

var (
	mysqlType   = regexp.MustCompile(`^(\w*)(?:\((\d+)(?:,(\d+))?\))?`)
	mysqlTime   = regexp.MustCompile(`^-?\d+:\d\d:\d\d(\.\d+)?$`)
	mysqlMember = regexp.MustCompile(`'(?:[^']|'')*'`)
)

// mysqlGuard returns the guard for a type such as "binary(4)", or nil if it needs none.
func mysqlGuard(sqlType string) guard {
	parts := mysqlType.FindStringSubmatch(sqlType)
	length, _ := strconv.Atoi(parts[2]) // most types have none
	places, noPlaces := strconv.Atoi(parts[3])
	switch name := parts[1]; {
	case name == "char":
		return refuse("the column would drop the spaces at its end", func(v entry.Value) bool { return strings.HasSuffix(v.Text(), " ") })
	case name == "binary":
		return refuse("the column would pad it with zeros", func(v entry.Value) bool { return len(v.Text()) < length })
	case name == "year":
		return refuse("the column would add a century", func(v entry.Value) bool { return 0 < v.Int() && v.Int() < 100 })
	case name == "time":
		return refuse("the column takes hours:minutes:seconds", func(v entry.Value) bool { return !mysqlTime.MatchString(v.Text()) })
	case name == "bit":
		return refuse("the column would keep the bits of its text", func(v entry.Value) bool {
			return !v.Kind().IsSigned() && v.Kind() != entry.KindBool && v.Kind() != entry.KindBytes
		})
	case (name == "float" || name == "double") && noPlaces == nil:
		return refuse(fmt.Sprintf("the column keeps %d digits after the point", places), func(v entry.Value) bool {
			_, fraction, _ := strings.Cut(strconv.FormatFloat(v.Float(), 'f', -1, 8*v.Kind().Width()), ".")
			return len(fraction) > places
		})
	case name == "enum" || name == "set":
		return memberGuard(sqlType, name == "set")
	case name == "json":
		return checkJSONNumbers
	}
	return nil
}

func refuse(why string, changes func(entry.Value) bool) guard {
	err := errors.New(why)
	return func(v entry.Value) error {
		if changes(v) {
			return err
		}
		return nil
	}
}

// memberGuard takes only the type's own spelling. MySQL would also take another letter case or a
// member's number, and puts a set in order.
func memberGuard(sqlType string, isSet bool) guard {
	unescape := strings.NewReplacer("''", "'", `\\`, `\`, `\n`, "\n", `\r`, "\r", `\0`, "\x00")
	places := map[string]int{} // from 1
	for i, quoted := range mysqlMember.FindAllString(sqlType, -1) {
		places[unescape.Replace(quoted[1:len(quoted)-1])] = i + 1
	}
	return refuse(fmt.Sprintf("it is not spelled as in %.200s", sqlType), func(v entry.Value) bool {
		if !isSet {
			return places[v.Text()] == 0
		}
		last := 0
		for member := range strings.SplitSeq(v.Text(), ",") {
			if places[member] <= last {
				return v.Text() != ""
			}
			last = places[member]
		}
		return false
	})
}

func checkJSONNumbers(v entry.Value) error {
	decoder := jsontext.NewDecoder(strings.NewReader(v.Text()), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for {
		token, err := decoder.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case token.Kind() == '0' && !mysqlKeepsNumber(token.String()):
			return fmt.Errorf("the column would round the number %s", token.String())
		}
	}
}

// mysqlKeepsNumber reports whether a number of JSON is a 64-bit integer, or comes back the same from a float.
func mysqlKeepsNumber(text string) bool {
	_, notSigned := strconv.ParseInt(text, 10, 64)
	_, notUnsigned := strconv.ParseUint(text, 10, 64)
	if notSigned == nil || notUnsigned == nil {
		return true
	}
	digits := func(number string) string {
		mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
		return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
	}
	nearest, err := strconv.ParseFloat(text, 64)
	return err == nil && digits(text) == digits(strconv.FormatFloat(nearest, 'e', -1, 64))
}
