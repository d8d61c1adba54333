package main

import (
	"fmt"
	"regexp"
	"strings"
)

// hideSecrets takes passwords out of a message that may quote the arguments, well-formed or not.
func hideSecrets(message string, args []string) string {
	secret := regexp.MustCompile(`(?is)://[^:/]*(:.*@)|(password\s*=\s*(?:'[^']*'|[^&#\s]*))`)
	for _, arg := range args {
		for _, match := range secret.FindAllStringSubmatch(arg, -1) {
			found, hidden := match[1], ":xxxxx@"
			if found == "" {
				found, hidden = match[2], "password=xxxxx"
			}
			quoted := fmt.Sprintf("%q", found)
			message = strings.NewReplacer(found, hidden, quoted[1:len(quoted)-1], hidden).Replace(message)
		}
	}
	return message
}

// renamed has the library's options whose flags are not their own names in lower case.
var renamed = map[string]string{
	"Schema": "type", "Typed": "type", "CRLF": "crlf", "CACert": "ca-cert",
}

// inFlags rewords a message of the library for the command line. It drops the Go calls and source
// lines, and names flags in place of options. Quoted text is the user's own, and stays as it is.
func inFlags(message string) string {
	call := regexp.MustCompile(`(?m)^(\w+)\(.*?\) at \w+\.go:\d+: `)
	message = call.ReplaceAllStringFunc(message, func(prefix string) string {
		name, _, _ := strings.Cut(prefix, "(")
		return map[string]string{"Load": "writing: ", "Select": "--select: ", "Drop": "--drop: "}[name]
	})
	known := convertCommand().Flags()
	option := regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\b(use|with|or|raise|the|which|give|cannot|empty|to|option|call) ` +
		`([A-Z][A-Za-z0-9]+)(?:\((\w+)\))?([ ,;:\n]|$)`)
	wordStart := regexp.MustCompile(`([a-z])([A-Z])`)
	return option.ReplaceAllStringFunc(message, func(text string) string {
		parts := option.FindStringSubmatch(text)
		before, name, value, after := parts[1], parts[2], parts[3], parts[4]
		flag, ok := renamed[name]
		if !ok {
			flag = strings.ToLower(wordStart.ReplaceAllString(name, "$1-$2"))
		}
		if known.Lookup(flag) == nil {
			return text
		}
		if before == "call" {
			before = "use"
		}
		if value != "" {
			flag += "=" + value
		}
		return before + " --" + flag + after
	})
}
