package batch

import (
	"context"
	"fmt"
)

// A part is a chunk step's reader, processor, writer or reject sink, with its saved position.
type part struct {
	role     string
	value    any
	stream   Stream // set while it is open
	position ExecutionContext
}

func (p *part) prefix() string { return "batch." + p.role + "." }

func (p *part) wrap(doing string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the %s: %w", doing, p.role, err)
}

// open opens the part if it is a stream, and puts its first position in e's Context.
func (p *part) open(ctx context.Context, e *StepExecution) error {
	stream, ok := p.value.(Stream)
	if !ok {
		return nil
	}
	p.position = e.Context.section(p.prefix())
	if err := stream.Open(ctx, e, p.position); err != nil {
		return p.wrap("opening", err)
	}
	p.stream = stream
	return p.saveIn(ctx, &e.Context)
}

// save returns the present position.
func (p *part) save(ctx context.Context) (ExecutionContext, error) {
	if p.stream == nil {
		return ExecutionContext{}, nil
	}
	err := p.stream.Save(ctx, &p.position)
	return p.position, p.wrap("saving", err)
}

func (p *part) saveIn(ctx context.Context, c *ExecutionContext) error {
	position, err := p.save(ctx)
	p.put(c, position)
	return err
}

func (p *part) put(c *ExecutionContext, position ExecutionContext) {
	if p.stream != nil {
		c.setSection(p.prefix(), position)
	}
}

func (p *part) finish(ctx context.Context) error {
	if finisher, ok := p.value.(Finisher); ok {
		return p.wrap("finishing", finisher.Finish(ctx))
	}
	return nil
}

func (p *part) close() error {
	if p.stream == nil {
		return nil
	}
	return p.wrap("closing", catch(p.stream.Close))
}
