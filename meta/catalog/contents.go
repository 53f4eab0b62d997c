package catalog

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
)

// File is a segment as one version of its table has it.
type File struct {
	*Segment
	Deleted *roaring.Bitmap // nil if no row is; it never changes
}

// Live returns how many of f's rows are not deleted.
func (f File) Live() int64 {
	if f.Deleted == nil {
		return f.Rows
	}
	return f.Rows - int64(f.Deleted.GetCardinality())
}

// Contents is the rows of one version of a table, in the order of a scan.
type Contents []File

// With returns c after some deltas. It changes none of them, and copies a
// segment's deleted rows once, however many of the deltas add to them.
func (c Contents) With(deltas ...*Delta) Contents {
	e := editor{files: slices.Clone(c), owned: map[*roaring.Bitmap]bool{}}
	for _, d := range deltas {
		e.apply(d)
	}
	return slices.DeleteFunc(e.files, func(f File) bool { return f.Segment == nil })
}

// editor leaves a hole where a segment was dropped, so that the others keep their places.
type editor struct {
	files Contents
	at    map[string]int // nil until needed
	owned map[*roaring.Bitmap]bool
}

// find returns the named file, or one that is in no table.
func (e *editor) find(name string) *File {
	if e.at == nil {
		e.at = make(map[string]int, len(e.files))
		for i, f := range e.files {
			if f.Segment != nil {
				e.at[f.Name] = i
			}
		}
	}
	if i, ok := e.at[name]; ok {
		return &e.files[i]
	}
	return new(File)
}

func (e *editor) apply(d *Delta) {
	for _, name := range d.Drop {
		*e.find(name) = File{}
	}
	if len(d.Moves) > 0 {
		e.move(d.Moves)
	}
	for i := range d.Add {
		if e.at != nil {
			e.at[d.Add[i].Name] = len(e.files)
		}
		e.files = append(e.files, File{Segment: &d.Add[i]})
	}
	for name, rows := range d.Delete {
		switch f := e.find(name); {
		case f.Deleted == nil:
			f.Deleted = rows
		case e.owned[f.Deleted]:
			f.Deleted.Or(rows)
		default:
			f.Deleted = roaring.Or(f.Deleted, rows)
			e.owned[f.Deleted] = true
		}
	}
}

func (e *editor) move(moves []Move) {
	moveOf, placed := map[string]int{}, make([]bool, len(moves))
	for i, m := range moves {
		for _, from := range m.From {
			moveOf[from.Name] = i
		}
	}
	files := make(Contents, 0, len(e.files))
	place := func(move int) {
		for i := 0; i < len(moves[move].To) && !placed[move]; i++ {
			files = append(files, File{Segment: &moves[move].To[i]})
		}
		placed[move] = true
	}
	for _, f := range e.files {
		if f.Segment == nil {
			continue
		}
		if move, moved := moveOf[f.Name]; moved {
			place(move)
		} else {
			files = append(files, f)
		}
	}
	for move := range moves {
		place(move)
	}
	e.files, e.at = files, nil
}
