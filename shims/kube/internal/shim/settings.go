package shim

import (
	"fmt"
	"log/slog"
	"reflect"
	"time"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"berth.local/shims/kube/internal/translate"
)

// configMaps follows the ConfigMaps one by one, so that RBAC can name them.
type configMaps struct {
	shim    *Shim
	stores  []cache.Store
	changed signal
	inForce *translate.Settings
}

// register waits for queues that Berth takes, since to start with others would lift
// every quota. It then keeps them up to date.
func (s *Shim) register(scheduler api.SchedulerAPI) error {
	c := &configMaps{shim: s, changed: make(signal, 1)}
	for _, name := range s.options.ConfigMaps {
		informer := cache.NewSharedInformer(cache.NewListWatchFromClient(s.client.CoreV1().RESTClient(), "configmaps",
			s.options.Namespace, fields.OneTermEqualSelector("metadata.name", name)), &v1.ConfigMap{}, 0)
		synced, err := handle(s, informer, func(*v1.ConfigMap, bool) { c.changed.send() })
		if err != nil {
			return err
		}
		go informer.RunWithContext(s.ctx)
		cache.WaitForCacheSync(s.ctx.Done(), synced)
		c.stores = append(c.stores, informer.GetStore())
	}
	c.changed.send()
	for c.inForce == nil && s.ctx.Err() == nil {
		c.applyNext(func(settings translate.Settings) error {
			_, err := scheduler.RegisterResourceManager(&si.RegisterResourceManagerRequest{
				RmID: s.options.RmID, Config: settings.Queues, ExtraConfig: settings.Extra, BuildInfo: map[string]string{"shim": "berth-kube"},
			}, callback{s})
			if code := status.Code(err); err != nil && code != codes.InvalidArgument && code != codes.Unavailable {
				s.fail(fmt.Errorf("cannot register with Berth: %w", err))
			}
			return err
		})
	}
	go func() {
		for s.ctx.Err() == nil {
			c.applyNext(func(settings translate.Settings) error {
				return scheduler.UpdateConfiguration(&si.UpdateConfigurationRequest{RmID: s.options.RmID, Config: settings.Queues, ExtraConfig: settings.Extra})
			})
		}
	}()
	return s.ctx.Err()
}

// applyNext waits for a change, and reports how it went on the last ConfigMap.
func (c *configMaps) applyNext(apply func(translate.Settings) error) {
	s := c.shim
	select {
	case <-s.ctx.Done():
		return
	case <-c.changed:
	}
	var all []*v1.ConfigMap
	for _, store := range c.stores {
		for _, object := range store.List() {
			all = append(all, object.(*v1.ConfigMap))
		}
	}
	settings, err := translate.SettingsOf(all)
	if err == nil && reflect.DeepEqual(&settings, c.inForce) {
		refusedSettings.Set(0)
		return
	}
	if err == nil {
		err = apply(settings)
	}
	kind, reason, message := v1.EventTypeNormal, "QueuesLoaded", "Berth has taken these settings"
	switch {
	case s.ctx.Err() != nil:
		return
	case status.Code(err) == codes.Unavailable:
		// It may have been applied all the same.
		if c.inForce != nil {
			c.inForce = &translate.Settings{}
		}
		time.AfterFunc(time.Second, c.changed.send)
		return
	case err != nil:
		kind, reason, message = v1.EventTypeWarning, "QueuesRefused", status.Convert(err).Message()
		slog.Error("the ConfigMaps are refused, and change nothing", "cause", message)
		refusedSettings.Set(1)
	default:
		c.inForce = &settings
		refusedSettings.Set(0)
		s.change(func() {
			s.rules.UniqueIDs = settings.UniqueIDs
			s.retryAll(func(a *application) bool { return a.rejection != "" })
			for t := range s.waiting {
				t.report.restart()
			}
		})
	}
	if len(all) > 0 {
		last := all[len(all)-1]
		s.writer.Event(v1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: last.Namespace, Name: last.Name, UID: last.UID}, kind, reason, message)
	}
}
