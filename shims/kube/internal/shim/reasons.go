package shim

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.local/shims/kube/internal/plugins"
	"berth.local/shims/kube/internal/translate"
	"berth.local/shims/kube/internal/writes"
)

const (
	// The reason of a pod that no new node would help. Autoscalers ignore it.
	reasonWaiting = "Waiting"
	// A pod is looked at this long after a change, and then ever less often.
	firstReport, slowestReport = time.Second, 5 * time.Minute
	// The API server keeps an event for an hour by default.
	repeatReport = 45 * time.Minute
)

// The codes of docs/waiting.md for an ask that is within its quota and has no node.
var lackOfNodes = sets.New("no_nodes", "no_matching_node", "too_large", "nodes_draining", "no_room", "nodes_reserved",
	"gang_too_large", "gang_no_room", "replacement_no_node", "refused_by_shim", "preemption_delay",
	"required_node_unknown", "required_node_unsuitable", "required_node_full")

// Those that pass within moments.
var fleeting = sets.New("ready", "awaits_predicates", "awaits_replacement", "awaits_token")

// A report has the times at which a pod is told why it waits.
type report struct {
	due      time.Time
	interval time.Duration
	written  time.Time
}

func (r *report) restart() {
	if soon := time.Now().Add(firstReport); r.interval != firstReport || r.due.After(soon) {
		r.interval, r.due = firstReport, soon
	}
}

// An explanation is what Berth says of one ask.
type explanation struct{ Code, Message, Remedy string }

// Pods that are alike to Berth share one question.
type likeness struct {
	app         *application
	size, nodes string
	priority    int32
	placeholder bool
}

func (s *Shim) reportReasons() {
	ticker := time.NewTicker(firstReport / 2)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
		}
		for _, tasks := range s.dueForReport() {
			// Reasons may take up a fifth of the time.
			start := time.Now()
			s.explain(tasks)
			time.Sleep(min(4*time.Since(start), time.Second))
		}
	}
}

// askOf returns the pending ask whose fate is the pod's, or nil.
func askOf(t *task) *booking {
	if t.gone || t.app == nil || t.hasStarted() || t.reservation != nil {
		return nil
	}
	if b := t.booking; b != nil {
		return cmp.Or(t.app.taskGroups.named(b.entry.TaskGroupName).on(""), b)
	}
	return t.placeholder
}

// dueForReport deals with the pods that have not asked, and returns the others.
func (s *Shim) dueForReport() map[likeness][]*task {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.phase != scheduling {
		return nil
	}
	now, due := time.Now(), map[likeness][]*task{}
	for t := range s.waiting {
		// The API server has given a gated pod its reason.
		if now.Before(t.report.due) || t.app == nil || t.hasStarted() || t.reservation != nil || len(t.pod.Spec.SchedulingGates) > 0 {
			continue
		}
		t.report.interval = min(max(2*t.report.interval, firstReport), slowestReport)
		t.report.due = now.Add(t.report.interval)
		if b := askOf(t); b != nil {
			tags := b.entry.AllocationTags
			like := likeness{b.app, fmt.Sprint(b.size), tags[translate.SelectorTag] + tags[translate.RequiredNodeTag], b.entry.Priority, b.entry.Placeholder}
			due[like] = append(due[like], t)
		} else {
			s.tell(t, reasonWaiting, cmp.Or(t.obstacle, t.app.shortage, "It waits for the first members of its PodGroup to start"))
		}
	}
	return due
}

func (s *Shim) explain(tasks []*task) {
	// Like pods may still differ to the predicates, or in who holds a reservation.
	// Berth's word on the first stands for them all, and the census is each class's own.
	var first *booking
	s.mu.Lock()
	for i := 0; i < len(tasks) && first == nil; i++ {
		first = askOf(tasks[i])
	}
	s.mu.Unlock()
	if first == nil {
		return
	}
	why, err := s.fetchExplanation(first)
	if err != nil {
		slog.Warn("cannot ask Berth why a pod waits", "cause", err)
		why = explanation{Code: "no_room", Message: "waits, and Berth could not be asked why: " + err.Error()}
	}
	if why.Code == "refused_by_shim" {
		// Berth quotes the last refusal of the first pod, which need not be that of the others.
		why = explanation{Code: why.Code, Message: "is refused by each node that has the room"}
	}
	censuses := map[plugins.Class]plugins.Census{}
	for _, t := range tasks {
		s.mu.Lock()
		if b := askOf(t); b != nil && (why.Code == "" || fleeting.Has(why.Code) || len(s.assumed) > 0) {
			t.report.restart()
		} else if b != nil {
			s.tellWhy(t, b, why, censuses)
		}
		s.mu.Unlock()
	}
}

func (s *Shim) tellWhy(t *task, b *booking, why explanation, censuses map[plugins.Class]plugins.Census) {
	reason, sentences := reasonWaiting, []string{"Berth: it " + why.Message}
	if lackOfNodes.Has(why.Code) {
		subject := b.subject()
		census, known := censuses[subject.Class]
		if !known {
			census = s.plugins.Survey(subject)
			censuses[subject.Class] = census
		}
		if census.Text != "" {
			sentences = append(sentences, census.Text)
		}
		if census.Untie != nil {
			s.writer.Tidy(t.pod, census.Untie)
		}
		if b.lacksNode && census.NewNodeMayHelp {
			reason = v1.PodReasonUnschedulable
		}
	}
	if why.Remedy != "" {
		sentences = append(sentences, "Way out: "+why.Remedy)
	}
	s.tell(t, reason, strings.Join(sentences, ". "))
}

func (s *Shim) tell(t *task, reason, message string) {
	if !writes.IsExplained(t.pod, reason, message) || time.Since(t.report.written) > repeatReport {
		t.report.written = time.Now()
		s.writer.Explain(t.pod, reason, message)
	}
}

// fetchExplanation returns no code for an ask that no longer waits.
func (s *Shim) fetchExplanation(b *booking) (explanation, error) {
	s.mu.Lock()
	query := url.Values{"partition": {"[" + s.options.RmID + "]" + partition}, "key": {b.entry.AllocationKey}}
	address := fmt.Sprintf("%s/berth/v1/explain/%s?%s", s.options.URL, url.PathEscape(b.app.id), query.Encode())
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(s.ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !s.connected.Load() {
		return explanation{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return explanation{}, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		return explanation{}, nil
	}
	var body struct{ Waits []explanation }
	if err := json.NewDecoder(response.Body).Decode(&body); err != nil || len(body.Waits) == 0 {
		return explanation{}, fmt.Errorf("%s answers %s, with no explanation", s.options.URL, response.Status)
	}
	return body.Waits[0], nil
}
