package translate

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func parse[T any](t *testing.T, text string) *T {
	t.Helper()
	var object T
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &object); err != nil {
		t.Fatal(err)
	}
	return &object
}

func expect(t *testing.T, input string, found any, wanted string) {
	t.Helper()
	if text := fmt.Sprint(found); text != wanted {
		t.Errorf("%s gives %s, and not %s", input, text, wanted)
	}
}

func expectFault(t *testing.T, input string, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%s gives the error %v, which should name %q", input, err, part)
	}
}

func TestSelectorSaysWhatItCanAndNoMore(t *testing.T) {
	taints := []Taint{{"gpu", "a", v1.TaintEffectNoSchedule}, {"gpu", "b", v1.TaintEffectNoSchedule}}
	const tolerant = "tolerations: [{operator: Exists}], "
	terms := func(text string) string {
		return tolerant + "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" + text + "]}}}"
	}
	for spec, wanted := range map[string]string{
		"":                                    "!taint:gpu:NoSchedule",
		"tolerations: [{key: gpu, value: a}]": "taint:gpu:NoSchedule!=b",
		tolerant + "nodeSelector: {b: x, a: z, si/hostname: x}":                                                     "a=z,b=x",
		terms("{matchExpressions: [{key: a, operator: NotIn, values: [x, z]}, {key: b, operator: DoesNotExist}]}"):  "a notin (x,z),!b",
		terms(`{matchExpressions: [{key: a, operator: Gt, values: ["1"]}, {key: b, operator: Exists}]}`):            "b",
		terms("{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}"):                                  "si/hostname in (n1)",
		terms("{matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: b, operator: Exists}]}"): "",
	} {
		expect(t, spec, Ask(parse[v1.Pod](t, "spec: {"+spec+"}"), Surroundings{Taints: taints}).AllocationTags[SelectorTag], wanted)
	}
}

func TestNoLabelSetsAnAttributeThatBerthReads(t *testing.T) {
	const node = "metadata: {name: n1, labels: {si/node-partition: other, zone: a}}, spec: {taints: [{key: k, effect: PreferNoSchedule}]}"
	expect(t, node, Attributes(parse[v1.Node](t, node)), "map[si/hostname:n1 zone:a]")
}

func TestPodCannotSetTheShimsOwnTags(t *testing.T) {
	for _, tag := range []string{RequiredNodeTag, StartedTag, StoppingTag, ProtectedTag, "foreign", "application.create.force"} {
		pod := parse[v1.Pod](t, fmt.Sprintf("metadata: {annotations: {%s: x}, labels: {%[1]s: x}}", tag))
		expect(t, tag, Ask(pod, Surroundings{}).AllocationTags[tag], "")
	}
}

func TestShorterTimeLimitCounts(t *testing.T) {
	for own, wanted := range map[string]string{"": "10m0s", "1m": "1m", "1h": "10m0s", "soon": "soon"} {
		pod := parse[v1.Pod](t, fmt.Sprintf("metadata: {annotations: {berth.io/time-limit: %q}}, spec: {activeDeadlineSeconds: 600}", own))
		expect(t, own, Ask(pod, Surroundings{}).AllocationTags[timeLimitTag], wanted)
	}
}

func TestUnnamedPodsShareAnApplicationByQueueAndUser(t *testing.T) {
	identity := func(text string, rules Rules) Identity {
		app, err := ApplicationOf(parse[v1.Pod](t, text), rules)
		expect(t, text, err, "<nil>")
		return app.Identity
	}
	plain := identity("metadata: {namespace: team, uid: u1}", Rules{})
	expect(t, "a plain pod", plain.Name, "yunikorn-team-autogen")
	expect(t, "a plain pod", identity("metadata: {namespace: team, uid: u1}", Rules{UniqueIDs: true}).Name, "team-u1")
	for text, same := range map[string]string{
		"metadata: {namespace: team, uid: u2}":                           "true",
		"metadata: {namespace: other}":                                   "false",
		"metadata: {namespace: team, labels: {queue: a}}":                "false",
		"metadata: {namespace: team}, spec: {serviceAccountName: other}": "false",
	} {
		expect(t, text, identity(text, Rules{}) == plain, same)
	}
}

func TestFaultyAnnotationsAreNamed(t *testing.T) {
	const groups = `yunikorn.apache.org/task-groups: '[{"name":"a","minMember":1}]', `
	for annotations, part := range map[string]string{
		`yunikorn.apache.org/user.info: '{"groups":["a"]}'`:                                        "user.info must be like",
		`yunikorn.apache.org/task-groups: '[{"name":"a"},{"name":"a"}]'`:                           "a name of its own",
		`yunikorn.apache.org/task-groups: '[{"name":"a","minMember":-1}]'`:                         "minMember",
		`yunikorn.apache.org/task-groups: '[{"name":"a","minMember":10001}]'`:                      "from 0 to 10000",
		`yunikorn.apache.org/task-groups: '[{"name":"a","minResource":{"cpu":"-1"}}]'`:             "negative",
		groups + `yunikorn.apache.org/task-group-name: b`:                                          "not among",
		groups + `yunikorn.apache.org/schedulingPolicyParameters: gangSchedulingStyle=firm`:        "Soft or Hard",
		groups + `yunikorn.apache.org/schedulingPolicyParameters: placeholderTimeoutInSeconds=1.5`: "whole number",
	} {
		_, err := ApplicationOf(parse[v1.Pod](t, "metadata: {annotations: {"+annotations+"}}"), Rules{TrustUser: true})
		expectFault(t, annotations, err, part)
	}
}

func TestNamespaceLimits(t *testing.T) {
	read := func(name, value string) (map[string]string, error) {
		return NamespaceTags(parse[v1.Namespace](t, fmt.Sprintf("metadata: {annotations: {%s%s: %q}}", yunikorn, name, value)))
	}
	for _, c := range []struct{ name, value, tag, wanted string }{
		{"namespace.quota", `{"cpu":"1.5","x/gpu":0}`, "namespace.resourcequota", `{"resources":{"vcore":{"value":1500},"x/gpu":{"value":0}}}`},
		{"namespace.max.memory", "1Ki", "namespace.resourcequota", `{"resources":{"memory":{"value":1024}}}`},
		{"namespace.guaranteed", `{"cpu":"1"}`, "namespace.resourceguaranteed", `{"resources":{"vcore":{"value":1000}}}`},
		{"namespace.maxApps", "3", "namespace.resourcemaxapps", "3"},
	} {
		tags, err := read(c.name, c.value)
		expect(t, c.name, fmt.Sprint(tags[c.tag], err), c.wanted+"<nil>")
		_, err = read(c.name, "-1")
		expectFault(t, c.name, err, "must be like")
	}
}

func TestPodGroupThatAsksForMoreThanBerthKeepsIsRefused(t *testing.T) {
	read := func(spec string) (Group, error) {
		return GroupOf(NativeGroups, parse[unstructured.Unstructured](t, "apiVersion: v1, kind: PodGroup, spec: {"+spec+"}"))
	}
	const spec = "schedulingPolicy: {gang: {minCount: 4}}, disruptionMode: {all: {}}, priority: 7, preemptionPolicy: Never, " +
		"schedulingConstraints: {topology: [{key: rack}]}"
	group, err := read(spec)
	expect(t, spec, fmt.Sprintf("%+v %v", group, err), "{Least:4 StopsWhole:true Priority:7 HasPriority:true NeverPreempts:true Level:rack} <nil>")
	_, err = read("resourceClaims: [{name: link}]")
	expectFault(t, "a claim", err, "spec.resourceClaims")
}

func TestTopologyOfOnePodDoesNotBindItsNamespace(t *testing.T) {
	app, _ := ApplicationOf(parse[v1.Pod](t, `metadata: {namespace: ns, uid: u, annotations: {kueue.x-k8s.io/podset-preferred-topology: rack}}`), Rules{})
	expect(t, "its application", fmt.Sprintf("%s %+v", app.Name, app.Topology), "ns-u {Required: Preferred:rack}")
}

func TestLaterConfigMapOverridesAndMayBeCompressed(t *testing.T) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	fmt.Fprint(writer, "later")
	writer.Close()
	first := &v1.ConfigMap{Data: map[string]string{"queues.yaml": "earlier", "log.level": "DEBUG", "ldap.password": "secret"}}
	settings, err := SettingsOf([]*v1.ConfigMap{first, {BinaryData: map[string][]byte{"queues.yaml.gz": packed.Bytes()}}})
	expect(t, "both", fmt.Sprint(settings.Queues, settings.Extra, err), "latermap[log.level:DEBUG predicates.retryInterval:15m] <nil>")
	_, err = SettingsOf([]*v1.ConfigMap{{BinaryData: map[string][]byte{"queues.yaml.gz": []byte("plain")}}})
	expectFault(t, "plain text", err, "queues.yaml.gz")
}

func TestSumOfAGangDoesNotWrapAround(t *testing.T) {
	pod := parse[v1.Pod](t, `metadata: {annotations: {yunikorn.apache.org/task-groups: '[{"name": "g", "minMember": 10000, "minResource": {"memory": "4Ei"}}]'}}`)
	_, err := ApplicationOf(pod, Rules{})
	expectFault(t, "10,000 of 4Ei", err, "more than 8Pi of memory")
}

func TestAmountTooLargeToCountDoesNotWrapAround(t *testing.T) {
	for _, text := range []string{`cpu: "9223372036854775807"`, `cpu: "18446744073709552"`, `memory: 20E`} {
		amounts := AmountsOf(*parse[v1.ResourceList](t, text))
		expect(t, text, amounts["vcore"]+amounts["memory"], fmt.Sprint(int64(math.MaxInt64)))
	}
	expect(t, "amounts that fit", AmountsOf(*parse[v1.ResourceList](t, "cpu: 1500m, memory: 1Ei")), "map[memory:1152921504606846976 vcore:1500]")
}

func TestQueuesFileAsWindowsSavesIt(t *testing.T) {
	read := func(data string) (Settings, error) {
		return SettingsOf([]*v1.ConfigMap{{BinaryData: map[string][]byte{"queues.yaml": []byte(data), "logo.png": {0x89}}}})
	}
	settings, err := read("\xff\xfe#\x00 \x00\xe9\x00")
	expect(t, "UTF-16", fmt.Sprint(settings.Queues, err), "# é<nil>")
	_, err = read("# \xe9")
	expectFault(t, "Latin-1", err, "queues.yaml is not UTF-8")
}
