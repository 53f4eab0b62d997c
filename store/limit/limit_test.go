package limit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// group is nodes that share a Schedule in memory, each a round trip away from it.
type group struct {
	*testing.T
	ctx     context.Context
	workers sync.WaitGroup
	rate    atomic.Int64
	latency time.Duration

	mu       sync.Mutex
	schedule Schedule
	asked    int
}

func inGroup(t *testing.T, rate int64, test func(*group)) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		g := &group{T: t, ctx: ctx, latency: 3 * time.Millisecond}
		g.rate.Store(rate)
		defer func() {
			cancel()
			g.workers.Wait()
			g.rate.Store(0)
			time.Sleep(time.Minute) // for the last slices
		}()
		test(g)
	})
}

func (g *group) Reserve(background bool) (slice, wait time.Duration) {
	time.Sleep(g.latency)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.asked++
	return g.schedule.Reserve(time.Now(), background)
}

func (g *group) node() *Limiter { return New(g.rate.Load, g) }

func as(c Class) *Urgency {
	u := new(Urgency)
	u.Raise(c)
	return u
}

// use has some workers take n again and again until stop.
func (g *group) use(l *Limiter, c Class, workers int, n int64) (used *atomic.Int64, stop func()) {
	used = new(atomic.Int64)
	ctx, stop := context.WithCancel(g.ctx)
	for range workers {
		g.workers.Go(func() {
			for ctx.Err() == nil && l.Wait(ctx, n, as(c)) == nil {
				used.Add(n)
				time.Sleep(time.Millisecond)
			}
		})
	}
	return used, stop
}

// rates returns how fast each count grows over some seconds, and last all together.
func rates(seconds int, counts ...*atomic.Int64) []float64 {
	time.Sleep(2 * time.Second)
	all := make([]float64, len(counts)+1)
	for i, c := range counts {
		all[i] = -float64(c.Load())
	}
	time.Sleep(time.Duration(seconds) * time.Second)
	for i, c := range counts {
		all[i] = (all[i] + float64(c.Load())) / float64(seconds)
		all[len(counts)] += all[i]
	}
	return all
}

func (g *group) near(what string, got, want, tolerance float64) {
	g.Helper()
	if math.Abs(got-want) > tolerance*want {
		g.Errorf("%s: %.1f, want %.1f within %.0f%%", what, got, want, 100*tolerance)
	}
}

func took(f func()) time.Duration {
	began := time.Now()
	f()
	return time.Since(began)
}

func TestRateHoldsForAnyNumberOfNodes(t *testing.T) {
	for _, c := range []struct{ rate, n int64 }{{1, 1}, {50, 1}, {20e6, 2e6}, {20e6, 50e3}, {20e6, 8 << 20}} {
		for _, nodes := range []int{1, 3, 10} {
			for _, class := range []Class{Foreground, Background} {
				t.Run(fmt.Sprint(c, nodes, class), func(t *testing.T) {
					inGroup(t, c.rate, func(g *group) {
						var counts []*atomic.Int64
						for range nodes {
							used, _ := g.use(g.node(), class, 4, c.n)
							counts = append(counts, used)
						}
						seconds := int(max(10, 30*int64(nodes)*c.n/c.rate))
						got := rates(seconds, counts...)
						g.near("the group", got[nodes], float64(c.rate), 0.04)
						for _, rate := range got[:nodes] {
							if class == Foreground {
								g.near("a node", rate, float64(c.rate)/float64(nodes), 0.1)
							}
						}
					})
				})
			}
		}
	}
}

func TestSharesFollowDemand(t *testing.T) {
	inGroup(t, 1000, func(g *group) {
		a, _ := g.use(g.node(), Foreground, 4, 1)
		second, third := g.node(), g.node()
		g.near("the only busy node", rates(10, a)[0], 1000, 0.02)

		b, stopB := g.use(second, Foreground, 4, 1)
		c, stopC := g.use(third, Foreground, 4, 1)
		got := rates(10, a, b, c)
		g.near("one of three", got[0], 333, 0.05)
		g.near("all three", got[3], 1000, 0.02)

		stopB()
		stopC()
		g.near("the one that is left", rates(10, a)[0], 1000, 0.02)
	})
}

func TestSlowSourceCostsNoRate(t *testing.T) {
	inGroup(t, 1000, func(g *group) {
		g.latency = 150 * time.Millisecond
		used, _ := g.use(g.node(), Foreground, 8, 1)
		g.near("the rate", rates(20, used)[0], 1000, 0.03)
	})
}

func TestIdlenessSavesLittleUp(t *testing.T) {
	inGroup(t, 1000, func(g *group) {
		nodes := []*Limiter{g.node(), g.node(), g.node()}
		for _, l := range nodes {
			_ = l.Wait(g.ctx, 1, as(Foreground))
			time.Sleep(time.Minute)
		}
		var counts []*atomic.Int64
		for _, l := range nodes {
			used, _ := g.use(l, Foreground, 8, 1)
			counts = append(counts, used)
		}
		time.Sleep(time.Second)
		if sum := counts[0].Load() + counts[1].Load() + counts[2].Load(); sum > 1300 {
			g.Errorf("%d in the first second", sum)
		}
	})
}

func TestUnlimitedAndIdleCostNothing(t *testing.T) {
	inGroup(t, 0, func(g *group) {
		l, u := g.node(), as(Foreground)
		if d := took(func() { _ = l.Wait(g.ctx, 1<<40, u) }); d > 0 || g.asked > 0 {
			g.Errorf("with no limit it waited %v and asked %d times", d, g.asked)
		}
		g.rate.Store(100)
		for range 10 {
			_ = l.Wait(g.ctx, 1, u)
		}
		if time.Sleep(time.Hour); g.asked != 1 {
			g.Errorf("it asked %d times for what one slice holds", g.asked)
		}
	})
}

func TestForegroundGoesFirstButNotAlone(t *testing.T) {
	for name, same := range map[string]bool{"one node": true, "two nodes": false} {
		t.Run(name, func(t *testing.T) {
			inGroup(t, 1000, func(g *group) {
				a, b := g.node(), g.node()
				if same {
					b = a
				}
				back, _ := g.use(a, Background, 64, 10)
				time.Sleep(time.Second)
				if d := took(func() { _ = b.Wait(g.ctx, 10, as(Foreground)) }); d > 2*slice {
					g.Errorf("a query waited %v behind background work", d)
				}
				front, stop := g.use(b, Foreground, 16, 10)
				got := rates(60, front, back)
				g.near("foreground", got[0], 900, 0.03)
				g.near("background", got[1], 100, 0.2)
				stop()
				g.near("background alone", rates(10, back)[0], 1000, 0.02)
			})
		})
	}
}

func TestRaisedUrgencyOvertakes(t *testing.T) {
	inGroup(t, 10, func(g *group) {
		l, u := g.node(), as(Background)
		g.use(l, Background, 100, 1)
		time.Sleep(time.Second)
		ticket := l.Join(1, u)
		u.Raise(Foreground)
		if d := took(func() { <-ticket.Ready }); d > 3*slice {
			g.Errorf("it waited %v", d)
		}
	})
}

func TestChangeReachesWaiters(t *testing.T) {
	inGroup(t, 1, func(g *group) {
		l := g.node()
		used, stop := g.use(l, Foreground, 8, 1000) // the first leaves a debt of a quarter of an hour
		time.Sleep(5 * time.Second)
		for _, rate := range []int64{1e6, 20e3} {
			g.rate.Store(rate)
			before := used.Load()
			time.Sleep(time.Second)
			g.near("the first second at a new rate", float64(used.Load()-before), float64(rate), 0.15)
		}
		stop()
		g.rate.Store(1)
		_ = l.Wait(g.ctx, 1000, as(Foreground))
		ticket := l.Join(1, as(Background))
		g.rate.Store(0)
		if d := took(func() { <-ticket.Ready }); d > step+g.latency {
			g.Errorf("it waited %v after the limit had gone", d)
		}
	})
}

func TestCancelledWaiterLeaves(t *testing.T) {
	inGroup(t, 10, func(g *group) {
		l := g.node()
		_ = l.Wait(g.ctx, 53, as(Foreground)) // 5 seconds more than its slice
		before := l.Stats()
		ctx, cancel := context.WithTimeout(g.ctx, 2*time.Second)
		defer cancel()
		time.AfterFunc(time.Second, func() {
			if s := l.Stats(); s.Queued != 1 || s.Waited-before.Waited != time.Second {
				g.Errorf("while it waits: %+v", s)
			}
		})
		if err := l.Wait(ctx, 1e6, as(Foreground)); !errors.Is(err, context.DeadlineExceeded) {
			g.Errorf("got %v", err)
		}
		if s := l.Stats(); s.Queued != 0 || s.Waited-before.Waited != 2*time.Second {
			g.Errorf("after it has left: %+v", s)
		}
		g.near("the next one's wait", took(func() { _ = l.Wait(g.ctx, 1, as(Foreground)) }).Seconds(), 3, 0.1)
	})
}

func TestDutiesNeverWaitAndNeverStarveTheGroup(t *testing.T) {
	for duty, want := range map[int64]float64{10: 900, 1e6: 500} { // ten times a second
		inGroup(t, 1000, func(g *group) {
			l := g.node()
			own, _ := g.use(l, Foreground, 32, 10)
			g.workers.Go(func() {
				for ; g.ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
					if d := took(func() { _ = l.Wait(g.ctx, duty, as(Duty)) }); d > 0 {
						g.Errorf("a duty waited %v", d)
					}
				}
			})
			g.near("the group's own work", rates(20, own)[0], want, 0.03)
		})
	}
}

func TestBlockingWorkIsMadeUpFor(t *testing.T) {
	inGroup(t, 1000, func(g *group) {
		l := g.node()
		if d := took(func() { _ = l.Wait(g.ctx, 10_000, as(Blocking)) }); d > 0 {
			g.Errorf("it waited %v", d)
		}
		g.near("the time to settle", took(func() { _ = l.Settle(g.ctx) }).Seconds(), 9, 0.05)

		var used atomic.Int64
		g.workers.Go(func() {
			for l.Settle(g.ctx) == nil && g.ctx.Err() == nil && l.Wait(g.ctx, 2000, as(Blocking)) == nil {
				used.Add(2000)
			}
		})
		g.near("endless work on credit", rates(100, &used)[0], 1000, 0.03)
	})
}
