package be

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// paced is a big body that goes on with ten pieces of a size, each after a pause.
func paced(t *testing.T, size int, pause time.Duration) io.Reader {
	parts := []io.Reader{io.LimitReader(zeros, 2*smallLoad)}
	for range 10 {
		parts = append(parts, readFunc(func([]byte) (int, error) {
			select {
			case <-time.After(pause):
			case <-t.Context().Done():
			}
			return 0, io.EOF
		}), io.LimitReader(zeros, int64(size)))
	}
	return io.MultiReader(parts...)
}

var zeros = readFunc(func(p []byte) (int, error) { return len(p), nil })

// consume reads a body as a load would.
func consume(t *testing.T, p *places, source io.Reader) <-chan error {
	ended := make(chan error, 1)
	go func() {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended <- newLoadBody(ctx, source, p).finish()
	}()
	synctest.Wait()
	return ended
}

func TestStalledSendersGiveWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, began := newPlaces(bigLoadMemory, newPool(2*bigLoadMemory)), time.Now()
		stalled := []<-chan error{
			consume(t, p, paced(t, 1, time.Hour)),
			consume(t, p, paced(t, 1, time.Hour)),
			consume(t, p, paced(t, 1, stallTime/5)), // it trickles
		}
		if err, took := <-consume(t, p, paced(t, 0, 0)), time.Since(began); err != nil || took > 3*(stallTime+stallCheck) {
			t.Errorf("the load behind them took %v: %v", took, err)
		}
		for i, ended := range stalled {
			if err := <-ended; !errors.Is(err, errStalled) {
				t.Errorf("stalled load %d: %v", i, err)
			}
		}
	})
}

func TestSlowSendersMayGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPlaces(bigLoadMemory, newPool(2*bigLoadMemory))
		if err := <-consume(t, p, paced(t, 1, 2*stallTime)); err != nil {
			t.Errorf("a stalled load in no one's way: %v", err)
		}
		steady, behind := consume(t, p, paced(t, stallBytes, stallTime/3)), consume(t, p, paced(t, 0, 0))
		if err := errors.Join(<-steady, <-behind); err != nil {
			t.Errorf("a slow but steady load: %v", err)
		}
	})
}
