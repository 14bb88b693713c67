package eventlog

import (
	"context"
	"fmt"
	"runtime"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"historyd/internal/event"
	"historyd/internal/status"
)

// Batch is the events of some consecutive lines.
type Batch struct {
	Events []event.Event
	Losses []status.Loss
	Bytes  int // of JSON
	After  Position
}

// chunksAhead is how many chunks may wait for apply. They keep the decoders busy while apply commits,
// and only a large log commits often enough to repay their memory.
func chunksAhead(log *Log) int64 { return min(64, max(24, log.Size()>>20)) }

// maxDecoders is about as many as one listener can keep up with.
const maxDecoders = 6

// Read decodes a log's events in parallel, and passes them to apply in order. Its results are those of Scan.
func Read(ctx context.Context, log *Log, from Position, apply func(*Batch) error) (tail *status.Loss, err error) {
	type work struct {
		chunk   *Chunk
		room    int64
		decoded chan *Batch
	}
	group, ctx := errgroup.WithContext(ctx)
	spawn := func(task func() error) {
		group.Go(func() (err error) {
			defer func() {
				if panicked := recover(); panicked != nil {
					err = fmt.Errorf("internal error: %v", panicked)
				}
			}()
			return task()
		})
	}
	readAhead := chunksAhead(log)
	toDecode, inOrder := make(chan work, readAhead), make(chan work, readAhead)
	waiting := semaphore.NewWeighted(readAhead) // a long line takes the room of many chunks
	spawn(func() (err error) {
		defer close(toDecode)
		defer close(inOrder)
		tail, err = Scan(ctx, log, from, func(chunk *Chunk) error {
			next := work{chunk, min(readAhead, 1+int64(len(chunk.Data)/(chunkSize+1))), make(chan *Batch, 1)}
			if err := waiting.Acquire(ctx, next.room); err != nil {
				return err
			}
			inOrder <- next
			toDecode <- next
			return nil
		})
		return err
	})
	for range min(runtime.GOMAXPROCS(0), maxDecoders) {
		spawn(func() error {
			decoder := event.NewDecoder()
			for next := range toDecode {
				batch := decode(decoder, next.chunk)
				if batch.Bytes >= hugeLine {
					decoder = event.NewDecoder() // The old one's buffers have grown with the line.
				}
				freeAfter(batch.Bytes)
				next.decoded <- batch
			}
			return nil
		})
	}
	spawn(func() error {
		for next := range inOrder {
			select {
			case batch := <-next.decoded:
				length := batch.Bytes
				if err := apply(batch); err != nil {
					return err
				}
				freeAfter(length)
				waiting.Release(next.room)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	err = group.Wait()
	return tail, err
}

func decode(decoder *event.Decoder, chunk *Chunk) *Batch {
	defer chunk.Release()
	batch := &Batch{Bytes: len(chunk.Data), After: chunk.After, Events: make([]event.Event, 0, 128)}
	valid := utf8.Valid(chunk.Data)
	for number, line := range chunk.Lines {
		length := len(line)
		line = shorten(line)
		decoded, err := decoder.Decode(line)
		if err != nil {
			batch.Losses = append(batch.Losses, status.Loss{File: chunk.File, Line: number, Cause: err.Error()})
			continue
		}
		batch.Events = append(batch.Events, decoded)
		if len(line) < length {
			batch.Losses = append(batch.Losses, status.Loss{File: chunk.File, Line: number, Cause: shortenedCause})
		}
		if !valid && !utf8.Valid(line) {
			batch.Losses = append(batch.Losses, status.Loss{File: chunk.File, Line: number, Cause: "bytes that are not UTF-8 were replaced"})
		}
	}
	if chunk.Loss != nil {
		batch.Losses = append(batch.Losses, *chunk.Loss)
	}
	return batch
}

// Progress is about how many of the log's bytes lie before a position.
func (l *Log) Progress(at Position) int64 {
	before := Log{Parts: l.Parts[:at.Part]}
	return before.Size() + at.Offset
}
