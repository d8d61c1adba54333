package main

import (
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

// A format is a kind of file.
type format struct {
	names []string                                // its extensions, of which the first is its name
	read  func(*flags, files) extractor.Extractor // or nil
	write func(*flags, files) loader.Loader
}

func formats() []format {
	return []format{
		{names: []string{"csv"}, read: readCSV, write: writeCSV(',')},
		{names: []string{"tsv", "tab"}, read: readCSV, write: writeCSV('\t')},
		{names: []string{"json"}, read: readJSON, write: writeJSON(loader.JSON, loader.JSONTo)},
		{names: []string{"ndjson", "jsonl"}, read: readJSON, write: writeJSON(loader.NDJSON, loader.NDJSONTo)},
		{names: []string{"parquet"}, read: readParquet, write: writeParquet},
		{names: []string{"arrow", "feather", "ipc"}, read: readArrow, write: writeArrow},
		{names: []string{"arrows"}, read: readArrow, write: writeArrowStream},
		{names: []string{"avro"}, read: readAvro, write: writeAvro},
		{names: []string{"xlsx"}, read: readExcel, write: writeExcel},
		{names: []string{"xml"}, read: readXML, write: writeXML},
		{names: []string{"txt", "text", "log"}, read: readText, write: writeText},
		{names: []string{"md", "markdown"}, write: writeMarkdown},
		{names: []string{"html", "htm"}, write: writeHTML},
	}
}

func (f format) String() string { return f.names[0] }

func formatNames() (names []string) {
	for _, f := range formats() {
		names = append(names, f.String())
	}
	return names
}

func formatNamed(name string) (format, bool) {
	for _, f := range formats() {
		if slices.Contains(f.names, strings.ToLower(name)) {
			return f, true
		}
	}
	return format{}, false
}

// chooseFormat returns the format that a flag names, or else the one that the paths' extensions agree on.
func chooseFormat(f *flags, flag string, paths ...string) (chosen format, err error) {
	choices := strings.Join(formatNames(), ", ")
	if name, given := value[string](f, flag); given {
		if chosen, given = formatNamed(name); !given {
			err = usagef("--%s is %q, and must be one of %s", flag, name, choices)
		}
		return chosen, err
	}
	for i, name := range paths {
		found, ok := formatNamed(extension(name))
		if !ok {
			return chosen, usagef("the format of %q is not known; give --%s, with one of %s", name, flag, choices)
		}
		if i > 0 && found.String() != chosen.String() {
			return chosen, usagef("%s and %s differ in format; choose files with a glob, or give --%s", paths[0], name, flag)
		}
		chosen = found
	}
	return chosen, nil
}

// extension returns a name's last extension before that of any compression, without its dot.
func extension(name string) string {
	if name = strings.TrimRight(name, `/\`); storage.Compressed(name) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return strings.TrimPrefix(path.Ext(name), ".")
}

func completeFormats(cmd *cobra.Command, flag string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(formatNames(), cobra.ShellCompDirectiveNoFileComp)))
}
