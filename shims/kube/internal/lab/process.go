// Package lab runs a real control plane on loopback, and Berth in it as the Helm
// chart would, for the tests, the demo and the benchmark. Programs come from the PATH.
package lab

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// A Process can be killed and started again. It does not outlive this one.
type Process struct {
	// Its output is appended to this file.
	Log     string
	Command []string
	pid     *os.Process
	exited  chan struct{}
}

// Start does not wait for it to be ready.
func (p *Process) Start() error {
	log, err := os.OpenFile(p.Log, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.Command(p.Command[0], p.Command[1:]...)
	command.Stdout, command.Stderr = log, log
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	if err := command.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	p.pid, p.exited = command.Process, exited
	go func() {
		// The log says how it ended.
		_ = command.Wait()
		close(exited)
	}()
	return nil
}

// Running is false before Start too.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.pid != nil
	}
}

// Stop sends the signal, and waits for the end.
func (p *Process) Stop(signal syscall.Signal) {
	if p.Running() && p.pid.Signal(signal) == nil {
		<-p.exited
	}
}

// Kill is kill -9.
func (p *Process) Kill() { p.Stop(syscall.SIGKILL) }

// CPU is the time that it has used, to 10 ms.
func (p *Process) CPU() (time.Duration, error) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(stat), ") ")
	fields := strings.Fields(rest)
	user, userErr := strconv.Atoi(fields[11])
	system, systemErr := strconv.Atoi(fields[12])
	return time.Duration(user+system) * 10 * time.Millisecond, errors.Join(userErr, systemErr)
}

// Output is all that it has logged.
func (p *Process) Output() string {
	text, err := os.ReadFile(p.Log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

// Tail is the end of its log, for an error message.
func (p *Process) Tail() string {
	text := p.Output()
	return fmt.Sprintf("%s has logged:\n%s", p.Command[0], text[max(0, len(text)-3000):])
}

// await is Eventually, but gives up when the process ends.
func (p *Process) await(ready func() error) error {
	err := Eventually(2*time.Minute, func() error {
		if !p.Running() {
			return nil
		}
		return ready()
	})
	if err == nil && !p.Running() {
		err = errors.New("it has exited")
	}
	if err != nil {
		return fmt.Errorf("%s is not ready: %w\n%s", p.Command[0], err, p.Tail())
	}
	return nil
}

// Eventually repeats a check until it passes, or returns its last error.
func Eventually(patience time.Duration, check func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// freeAddresses returns as many HOST:PORT on loopback.
func freeAddresses(count int) (addresses []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, nil
}
