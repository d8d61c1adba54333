package elastic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/flow"
)

// Copy returns a flow that copies the documents of a search byte for byte, with their ids and
// routing, within a cluster or to another. A missing target gets the source's mapping and settings,
// unless it has a definition of its own. No ingest pipeline runs but one that the target names.
// With to.Version("_version"), the versions are copied too.
//
// Several indices, or a data stream, may hold an id twice. They are copied only by
// [Loader.Create], which refuses the second, and their definitions are not copied.
func Copy(from Extractor, to Loader) flow.Flow {
	from, to = copyEnds(from, to)
	return flow.Extract(from).Load(to)
}

func copyEnds(from Extractor, to Loader) (Extractor, Loader) {
	from.yields, from.metadata = verbatim, []string{"_id", "_routing"}
	for _, name := range []string{to.version, to.indexFrom} {
		if name != "" {
			from.metadata = append(from.metadata, name)
		}
	}
	to = to.ID(EntryID("_id")).Routing("_routing")
	if to.pipeline == "" && (to.action == indexing || to.action == creating) {
		to.pipeline = "_none"
	}
	to.copies = &from
	return from, to
}

// copyDefinition returns the definition of a copy's target, which is the source's unless it has its own.
// It refuses a copy that would lose or alter documents.
func (b Loader) copyDefinition(ctx context.Context) (definition, error) {
	def := b.definition
	bodies, err := b.copies.api.definitions(ctx, b.copies.index)
	if err != nil {
		return def, err
	}
	names := slices.Sorted(maps.Keys(bodies))
	for _, name := range names {
		if stored := members(bodies[name].Mappings["_source"]); stored["includes"] != nil || stored["excludes"] != nil {
			return def, fmt.Errorf("the mapping of %q leaves fields out of _source, and a copy would lose them", name)
		}
	}
	several := len(names) != 1 || strings.HasPrefix(names[0], ".ds-")
	switch {
	case several && b.action != creating && b.indexFrom == "":
		return def, errors.New("the source has several indices, which may share ids; copy it with Create, which refuses the second")
	case several, def.base != nil, b.indexFrom != "":
		return def, nil
	}
	body := bodies[names[0]]
	own, err := parseDefinition(def.own)
	const final = "index.final_pipeline"
	if pipeline := unquote(body.Settings[final]); pipeline != "" && pipeline != "_none" && own.Settings[final] == nil {
		return def, errors.New(`the source's final_pipeline would run on the documents again; Define one, or "_none", for the target`)
	}
	def.base = func(context.Context, *bulkTarget) (indexBody, error) { return body, nil }
	return def, err
}
