package loader

// A Stager is a [Target] that can say where it stages, so that what an abandoned job left can be found.
type Stager interface {
	// Staged names the place to a person, or is empty if there is none. It holds no secret.
	Staged() string
}

func (t *fileTarget) Staged() string        { return t.staging.String() }
func (t *folderTarget) Staged() string      { return t.staging.String() }
func (t stagedStreamTarget) Staged() string { return t.staging.String() }
