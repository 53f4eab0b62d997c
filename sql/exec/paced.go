package exec

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/spill"
)

// A pacedDisk pauses before each write, so no operator spills on past its turn or its query's end.
type pacedDisk struct {
	spill.Disk
	ctx context.Context
}

func (d pacedDisk) Create() (spill.File, error) {
	f, err := d.Disk.Create()
	if err != nil {
		return nil, err
	}
	return pacedFile{f, d.ctx}, nil
}

type pacedFile struct {
	spill.File
	ctx context.Context
}

func (f pacedFile) Write(p []byte) (int, error) {
	if err := fair.Pause(f.ctx); err != nil {
		return 0, err
	}
	return f.File.Write(p)
}
