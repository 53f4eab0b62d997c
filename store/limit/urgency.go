package limit

import "sync/atomic"

// Class says who waits for a piece of work.
type Class int32

// The classes, least urgent first.
const (
	Background Class = iota // nobody
	Foreground              // a statement or a load of the group
	Blocking                // other groups; it goes on credit
	Duty                    // the whole warehouse; it never waits
)

// Urgency is a Class that may rise while its work waits. The zero value is Background.
type Urgency struct{ class atomic.Int32 }

// Class returns the present class.
func (u *Urgency) Class() Class { return Class(u.class.Load()) }

// Raise makes the class at least c.
func (u *Urgency) Raise(c Class) {
	for old := u.class.Load(); old < int32(c) && !u.class.CompareAndSwap(old, int32(c)); {
		old = u.class.Load()
	}
}
