package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"flashgate/cli/setup"
)

// maxWrongAnswers ends a question that a script goes on answering wrongly.
const maxWrongAnswers = 5

// questioner asks on standard error, which leaves standard output to the result.
type questioner struct {
	ctx     context.Context
	answers *bufio.Scanner
	prompts io.Writer
}

type question struct {
	text     string
	flag     string // that answers it too
	optional bool
}

// interview asks for what the plan lacks.
func interview(command *cobra.Command, plan *setup.Plan) error {
	q := &questioner{command.Context(), bufio.NewScanner(command.InOrStdin()), command.ErrOrStderr()}
	if plan.Shop == nil {
		text := "At which address does the shop's own server answer, behind flashgate? For example 127.0.0.1:3000"
		if err := ask(q, question{text: text, flag: "--shop"}, setup.ParseURL, &plan.Shop); err != nil {
			return err
		}
	}
	if plan.Kind == "" {
		text := "What kind of shop is it? 1 woocommerce, 2 vendure, 3 other"
		if err := ask(q, question{text: text, flag: "--kind"}, setup.ParseKind, &plan.Kind); err != nil {
			return err
		}
	}
	if plan.Kind == setup.Vendure && plan.Storefront == nil {
		text := "At which address do customers open the storefront? For example https://www.shop.example; Enter skips this"
		if err := ask(q, question{text, "--storefront", true}, setup.ParseURL, &plan.Storefront); err != nil {
			return err
		}
	}
	if isRemote(plan.Shop) && plan.AdminURL == nil && plan.AdminListen == "" {
		text := "At which address will the shop reach flashgate's admin listener? For example 10.0.0.5:9090; Enter if both run on this machine"
		return ask(q, question{text, "--admin-url", true}, setup.ParseURL, &plan.AdminURL)
	}
	return nil
}

func ask[T any](q *questioner, asked question, parse func(string) (T, error), into *T) error {
	fmt.Fprintln(q.prompts, asked.text)
	for range maxWrongAnswers {
		fmt.Fprint(q.prompts, "> ")
		answer, err := q.readLine()
		if err != nil {
			fmt.Fprintln(q.prompts)
		}
		switch ended := errors.Is(err, io.EOF); {
		case ended && !asked.optional:
			return fmt.Errorf("the input ended with no answer; run init in a terminal, or give %s\nNothing was written", asked.flag)
		case err != nil && !ended:
			return fmt.Errorf("%w\nNothing was written", err)
		case asked.optional && answer == "":
			return nil
		}
		if *into, err = parse(answer); err == nil {
			return nil
		}
		fmt.Fprintf(q.prompts, "That does not work: %v.\n", err)
	}
	return fmt.Errorf("none of %d answers worked; run init again, or give %s\nNothing was written", maxWrongAnswers, asked.flag)
}

// readLine gives way to Ctrl-C, which the process catches and which so does not end a read.
func (q *questioner) readLine() (string, error) {
	read := make(chan bool, 1)
	go func() { read <- q.answers.Scan() }()
	select {
	case <-q.ctx.Done():
		return "", errors.New("interrupted")
	case ok := <-read:
		if ok {
			return strings.TrimSpace(q.answers.Text()), nil
		}
	}
	if err := q.answers.Err(); err != nil {
		return "", fmt.Errorf("cannot read the answer: %w", err)
	}
	return "", io.EOF
}
