// Package sqlite looks rows up in another program's SQLite database.
//
// It reads the file and its write-ahead log directly. It takes no lock and
// writes nothing, so it cannot disturb the owner; and it spares every hook the
// start-up of a whole SQL engine. The price is that a read which overlaps the
// owner's checkpoint may fail, or miss rows.
//
// The format is described at https://www.sqlite.org/fileformat2.html.
package sqlite

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
)

// Row is the texts and integers of a row, by column. A column that was added
// after the row was written is absent, as is an INTEGER PRIMARY KEY.
type Row map[string]Value

// Value is one field. What is neither text nor an integer is empty.
type Value struct {
	Text string
	Int  int64
}

// DB is an open database, as of its last commit.
type DB struct {
	*pager
	schema []object
}

// object is a table or an index.
type object struct {
	kind, table string
	root        uint32
	columns     []string
}

// Open opens the database at path.
func Open(path string) (*DB, error) {
	p, err := openPager(path)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	db := &DB{pager: p}
	const schemaRoot = 1
	for fields, err := range p.scan(schemaRoot) {
		if err != nil {
			db.Close()
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		if len(fields) == 5 {
			db.schema = append(db.schema, object{fields[0].Text, fields[2].Text, uint32(fields[3].Int), columns(fields[0].Text, fields[4].Text)})
		}
	}
	return db, nil
}

// Where yields the rows of a table whose column holds text, last first: in the
// order of an index on that column, if there is one, and else of insertion.
func (db *DB) Where(table, column, text string) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		t, ok := db.find(func(o object) bool {
			return o.kind == "table" && o.table == table && slices.Contains(o.columns, column)
		})
		if !ok {
			yield(nil, fmt.Errorf("the database has no %s.%s", table, column))
			return
		}
		records := db.scan(t.root)
		if index, ok := db.find(func(o object) bool {
			return o.kind == "index" && o.table == table && slices.Index(o.columns, column) == 0
		}); ok {
			records = db.search(t.root, index.root, text)
		}
		for fields, err := range records {
			if err != nil {
				yield(nil, err)
				return
			}
			row := Row{}
			for i, field := range fields[:min(len(fields), len(t.columns))] {
				row[t.columns[i]] = field
			}
			if row[column].Text == text && !yield(row, nil) {
				return
			}
		}
	}
}

func (db *DB) find(match func(object) bool) (object, bool) {
	if i := slices.IndexFunc(db.schema, match); i >= 0 {
		return db.schema[i], true
	}
	return object{}, false
}

var (
	token = regexp.MustCompile("--.*|/\\*(?s:.*?)\\*/|'[^']*'|\"[^\"]*\"|`[^`]*`|\\w+|[(),]")
	// unusual are the words that make an index partial, or order it otherwise.
	unusual = []string{"WHERE", "DESC", "COLLATE"}
)

// columns names what a CREATE statement lists, constraints too, since those come
// last. An index that cannot serve a plain search has none.
func columns(kind, statement string) []string {
	var names []string
	depth := 0
	fresh := false
	for _, word := range token.FindAllString(statement, -1) {
		switch {
		case strings.HasPrefix(word, "--"), strings.HasPrefix(word, "/*"):
		case kind == "index" && slices.Contains(unusual, strings.ToUpper(word)):
			return nil
		case word == "(":
			depth++
			fresh = depth == 1
		case word == ")":
			depth--
		case word == ",":
			fresh = depth == 1
		case fresh:
			names = append(names, strings.Trim(word, "`\"'"))
			fresh = false
		}
	}
	return names
}
