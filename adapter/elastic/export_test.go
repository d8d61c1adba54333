package elastic

// CopyEnds returns the source and the target that [Copy] joins.
var CopyEnds = copyEnds
