package meta

import (
	"context"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
)

const (
	// idBlocksKey's version counts the blocks that have been handed out.
	idBlocksKey = etcd.Prefix + "id-blocks"
	// idBlock leaves 9e10 blocks below 2^53, past which JSON clients round ids.
	idBlock = 100_000
)

// idSource hands out positive numbers that are unique in the warehouse. It
// takes them from etcd a block at a time.
type idSource struct {
	refill sharedRead

	mu        sync.Mutex
	last, end int64
}

func newIDSource(ctx context.Context, conn *etcd.Conn) *idSource {
	s := new(idSource)
	s.refill.read = func() error {
		s.mu.Lock()
		spent := s.last == s.end
		s.mu.Unlock()
		if !spent {
			return nil
		}
		resp, err := conn.Repeat(ctx, etcd.Txn{Then: []clientv3.Op{clientv3.OpPut(idBlocksKey, ""), clientv3.OpGet(idBlocksKey)}})
		if err != nil {
			return err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.end = resp.Responses[1].GetResponseRange().Kvs[0].Version * idBlock
		s.last = s.end - idBlock
		return nil
	}
	return s
}

func (s *idSource) next(ctx context.Context) (int64, error) { return s.nextBy(ctx, s.take) }

// nextBy is next for a caller that wraps take.
func (s *idSource) nextBy(ctx context.Context, take func() (int64, bool)) (int64, error) {
	for {
		if id, ok := take(); ok {
			return id, nil
		}
		if err := s.refill.wait(ctx); err != nil {
			return 0, err
		}
	}
}

func (s *idSource) take() (id int64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last == s.end {
		return 0, false
	}
	s.last++
	return s.last, true
}
