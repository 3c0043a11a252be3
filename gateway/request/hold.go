package request

import "flashgate/internal/metrics"

// modest is the most that a connection may be charged and still grow while the budget is exhausted.
const modest = 32 << 10

// Hold charges the visitor for memory that is kept until the reply has been written. Any goroutine may call it.
func (l *Link) Hold(bytes int) {
	l.forRequest.Add(int64(bytes))
	l.Account.Charge(int64(bytes))
}

// HoldSent is Hold for what the visitor has sent. It cuts a visitor who sends much while the budget is exhausted.
func (l *Link) HoldSent(bytes int) {
	if bytes > 0 {
		l.Hold(bytes)
		l.cutIfGreedy()
	}
}

// Grew charges the visitor for read buffers that have grown, or gives the charge back.
func (l *Link) Grew(bytes int) {
	if l.Account.Charge(int64(bytes)); bytes > 0 {
		l.cutIfGreedy()
	}
}

func (l *Link) cutIfGreedy() {
	if l.Account.Exhausted() && l.Account.Held() > modest {
		l.Cut(metrics.CutForMemory)
	}
}

// endHold gives back what Hold has charged.
func (l *Link) endHold() {
	if l.forRequest.Load() != 0 {
		l.Account.Charge(-l.forRequest.Swap(0))
	}
}

// Blocked tells the reply that a write must wait. TLS also writes when it reads, so this can run beside the goroutine
// that replies.
func (l *Link) Blocked() {
	l.replyMu.Lock()
	defer l.replyMu.Unlock()
	if l.reply != nil {
		l.reply.blocked()
	}
}

// setReply names the reply that is being written. When it returns, Blocked has let go of the one before.
func (l *Link) setReply(s *replyStream) {
	l.replyMu.Lock()
	l.reply = s
	l.replyMu.Unlock()
}

// Cut severs the connection because others need what it holds, and has that counted.
func (l *Link) Cut(reason metrics.CutReason) {
	if !l.severed.Swap(true) {
		l.OnCut(l, reason)
	}
	l.Sever()
}
