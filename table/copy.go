package table

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Copy writes the live rows of some parts, in their order, encoding on every core.
// It takes the place of WriteGroup.
func (w *Writer) Copy(ctx context.Context, st Storage, parts []Part) error {
	return w.Fill(ctx, runtime.GOMAXPROCS(0), func(ctx context.Context, add func(*Group) error) (err error) {
		for i := 0; i < len(parts) && err == nil; i++ {
			err = st.Read(ctx, parts[i], w.columns, add)
		}
		return err
	})
}

// Fill is Copy for the groups that read adds, on so many cores.
func (w *Writer) Fill(ctx context.Context, cores int, read func(ctx context.Context, add func(*Group) error) error) error {
	encoders, ctx := errgroup.WithContext(ctx)
	encoders.SetLimit(cores)
	var (
		waiting         []*Group
		seq, rows, size int
	)
	add := func(g *Group) error {
		live, bytes := g.Live.Count(g.Len()), (&Rows{Columns: g.Columns}).Size()
		if bytes = bytes * live / g.Len(); rows > 0 && (rows+live > GroupRows || size+bytes > groupBytes) {
			groups, at := waiting, seq
			encoders.Go(func() error {
				return w.do(ctx, func() (err error) {
					defer Contain(&err)
					return w.writeGroup(at, Join(w.columns, groups))
				})
			})
			waiting, seq, rows, size = nil, seq+1, 0, 0
		}
		waiting, rows, size = append(waiting, g), rows+live, size+bytes
		return nil
	}
	err := read(ctx, add)
	if err == nil && rows > 0 {
		err = w.WriteGroup(ctx, seq, Join(w.columns, waiting))
	}
	if err != nil {
		w.fail(err)
	}
	_ = encoders.Wait() // an encoder's error is the Writer's
	return context.Cause(w.failed)
}

// Join returns the live rows of some groups, one after the other.
func Join(columns []types.Column, groups []*Group) []*vector.Vector {
	if len(groups) == 1 {
		return groups[0].Dense()
	}
	builders, rows := Builders(columns), 0
	for _, g := range groups {
		rows += g.Live.Count(g.Len())
	}
	for i := range builders {
		builders[i].Reserve(rows)
	}
	for _, g := range groups {
		live := g.Rows()
		for i, v := range g.Columns {
			builders[i].Append(v, live)
		}
	}
	return Vectors(builders)
}
