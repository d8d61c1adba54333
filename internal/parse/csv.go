package parse

// What CSV's reader gives a meaning to, and its writer must therefore put in quotes.

// NullWords are null in a column that is otherwise not text.
var NullWords = [...]string{"", "NA", "N/A", "NULL", `\N`}

// UsualSeparators are those that are detected.
const UsualSeparators = ",;\t|"
