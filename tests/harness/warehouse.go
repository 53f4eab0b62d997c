package harness

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Password is that of admin in every warehouse made here.
const Password = "harness-password"

// Config describes a warehouse.
type Config struct {
	Dir    string   // an empty folder for its files
	Groups []string // by default, main
	// Etcd is an endpoint and Store a URL. Up has its own where they are empty.
	Etcd, Store string
	Env         []string // for every process, such as the store's keys
	NodeFlags   []string // such as --cache-size
}

// Warehouse is the processes of one warehouse. None runs before Start.
type Warehouse struct {
	Fronts []*Process
	Nodes  map[string]*Process // by group; under up they are all Fronts[0]
	Added  []*Process          // by AddNode
	config Config
}

var frontFlags = []string{"--mysql-port=0", "--http-port=0", "--admin-password=" + Password}

func newWarehouse(c Config) *Warehouse {
	if len(c.Groups) == 0 {
		c.Groups = []string{"main"}
	}
	return &Warehouse{Nodes: map[string]*Process{}, config: c}
}

func (w *Warehouse) process(command, store string, flags ...[]string) *Process {
	args := append([]string{command}, slices.Concat(flags...)...)
	if w.config.Etcd != "" {
		args = append(args, "--etcd="+w.config.Etcd)
	}
	if store = cmp.Or(store, w.config.Store); store != "" {
		args = append(args, "--store="+store)
	}
	return &Process{Args: args, Env: w.config.Env, Dir: w.config.Dir}
}

// Up describes one `cistern up`.
func Up(c Config) *Warehouse {
	w := newWarehouse(c)
	up := w.process("up", "", []string{"--data=" + c.Dir, "--groups=" + strings.Join(w.config.Groups, ",")}, frontFlags, c.NodeFlags)
	w.Fronts = []*Process{up}
	for _, group := range w.config.Groups {
		w.Nodes[group] = up
	}
	return w
}

// Separate describes one `cistern fe`, and a `cistern be` for each group.
func Separate(c Config) *Warehouse {
	w := newWarehouse(c)
	w.AddFront()
	for _, group := range w.config.Groups {
		w.Nodes[group] = w.node(Node{Group: group, CacheDir: w.CacheDir(group)})
	}
	return w
}

// Empty describes a warehouse with no process yet. The Config must have Etcd and Store.
func Empty(c Config) *Warehouse { return newWarehouse(c) }

// Node describes a `cistern be`.
type Node struct {
	Group, CacheDir string
	Port            int    // 0 picks one at each start, so that a restart is a new node with a new share
	Store           string // in place of the Config's, such as a StoreProxy's
	Flags           []string
}

func (w *Warehouse) node(n Node) *Process {
	flags := []string{"--group=" + n.Group, "--cache-dir=" + n.CacheDir, "--port=" + strconv.Itoa(n.Port), "--metrics-port=0"}
	return w.process("be", n.Store, flags, w.config.NodeFlags, n.Flags)
}

// AddNode describes one more `cistern be`.
func (w *Warehouse) AddNode(n Node) *Process {
	p := w.node(n)
	w.Added = append(w.Added, p)
	return p
}

// AddFront describes one more `cistern fe`. The Config must have Etcd and Store.
func (w *Warehouse) AddFront(flags ...string) *Process {
	p := w.process("fe", "", frontFlags, flags)
	w.Fronts = append(w.Fronts, p)
	return p
}

// CacheDir returns the folder of a group's disk cache.
func (w *Warehouse) CacheDir(group string) string { return filepath.Join(w.config.Dir, "cache", group) }

// Processes returns each process once.
func (w *Warehouse) Processes() []*Process {
	all := slices.Concat(w.Fronts, w.Added)
	for node := range maps.Values(w.Nodes) {
		if !slices.Contains(all, node) {
			all = append(all, node)
		}
	}
	return all
}

// Start starts all processes at once, and returns when all are ready. If one
// fails, it kills the rest.
func (w *Warehouse) Start() error {
	err := w.each((*Process).Start)
	if err != nil {
		w.Kill()
	}
	return err
}

// Stop fails unless every process ends cleanly on SIGTERM.
func (w *Warehouse) Stop() error { return w.each((*Process).Stop) }

// Kill is kill -9 of all processes at once.
func (w *Warehouse) Kill() {
	_ = w.each(func(p *Process) error { p.Kill(); return nil })
}

func (w *Warehouse) each(do func(*Process) error) error { return Each(w.Processes(), do) }

// Each calls do for all of some processes at once.
func Each(processes []*Process, do func(*Process) error) error {
	errs := make([]error, len(processes))
	var all sync.WaitGroup
	for i, p := range processes {
		all.Go(func() { errs[i] = do(p) })
	}
	all.Wait()
	return errors.Join(errs...)
}
