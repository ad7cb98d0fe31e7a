package e2e

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const alice = `{"user":"alice","groups":["dev"]}`

var privateQueues = under(`{name: private, submitacl: alice}, {name: default, submitacl: "*"}`)

func as(claim string) option { return annotation(yunikorn+"user.info", claim) }

// clientOf is a user who may do anything in the test's namespace.
func (c *cluster) clientOf(user string, groups ...string) kubernetes.Interface {
	name := strings.ReplaceAll(user, ":", "-")
	c.kubectl("", "create", "rolebinding", name, "--clusterrole=cluster-admin", "--user="+user)
	config := rest.CopyConfig(plane.Config)
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	client := kubernetes.NewForConfigOrDie(config)
	c.eventually(func() error {
		_, err := client.CoreV1().Pods(c.namespace).List(ctx, metav1.ListOptions{})
		return err
	})
	return client
}

func refusedClaim(_ any, err error) error {
	if err == nil {
		return fmt.Errorf("the claim was admitted")
	}
	return contains(err.Error(), "annotation yunikorn.apache.org/user.info")
}

func TestUsersMayNameOnlyThemselves(t *testing.T) {
	c := start(t, privateQueues, "cpu=8")
	bob := c.clientOf("bob", "ops")
	dry := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	for _, claim := range []string{
		alice, `{"user":"bob","groups":["ops","dev"]}`, `{"user":"bob","User":"alice"}`, `{"user":"bob","user":"alice"}`, `{"groups":["bob"],"user":"alice"}`, `bob`,
	} {
		// A policy takes a moment to come into force.
		c.eventually(func() error {
			return refusedClaim(bob.CoreV1().Pods(c.namespace).Create(ctx, newPod("p", "", as(claim)), dry))
		})
	}
	pod := newPod("", "", as(alice), labels("a=b"))
	template, named := v1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, metav1.ObjectMeta{Name: "w"}
	check(t, refusedClaim(bob.AppsV1().Deployments(c.namespace).Create(ctx, &appsv1.Deployment{
		ObjectMeta: named, Spec: appsv1.DeploymentSpec{Template: template, Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}},
	}, dry)))
	template.Spec.RestartPolicy = v1.RestartPolicyNever
	check(t, refusedClaim(bob.BatchV1().CronJobs(c.namespace).Create(ctx, &batchv1.CronJob{
		ObjectMeta: named, Spec: batchv1.CronJobSpec{Schedule: "@daily", JobTemplate: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: template}}},
	}, dry)))

	c.ok(bob.CoreV1().Pods(c.namespace).Create(ctx, newPod("bobs", "cpu=1", as(`{ "user": "bob", "groups": [ "ops" ] }`)), create))
	owner, _ := c.booked("bobs")
	equal(c, fmt.Sprint(owner.User, owner.Groups), "bob[ops]")
	check(t, refusedClaim(bob.CoreV1().Pods(c.namespace).Patch(ctx, "bobs", types.MergePatchType,
		fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, yunikorn+"user.info", alice), metav1.PatchOptions{})))

	// A controller copies the annotation from a template that its user has made.
	controller := c.clientOf("system:serviceaccount:kube-system:job-controller")
	c.ok(controller.CoreV1().Pods(c.namespace).Create(ctx, newPod("alices", "cpu=1", as(alice), queue("private")), create))
	owner, _ = c.booked("alices")
	equal(c, owner.User+" in "+owner.QueueName, "alice in root.private")
}

func TestNoPodForcesItsWayIntoAQueue(t *testing.T) {
	c := start(t, under(`{name: private, submitacl: alice}`), "cpu=8")
	c.ok(c.clientOf("alice", "dev").CoreV1().Pods(c.namespace).Create(ctx, newPod("alices", "cpu=1", as(alice), app("job"), queue("private")), create))
	c.bound("alices")
	c.submit("joiner", "cpu=1", app("job"), queue("private"), labels("application.create.force=true,"+yunikorn+"username=alice"),
		annotation("application.create.force", "true"))
	c.submit("squatter", "cpu=1", app("job"), queue("private"), spec("nodeName: n1"))
	c.held, c.queueless = 1, 1
	for range 2 {
		c.waits("joiner", "Waiting", "no queue takes it")
		c.checkBooks()
		owner, _ := c.booked("alices")
		equal(c, len(owner.Allocations), 1)
		c.Shim.Kill()
		c.run()
	}
}

func TestWithoutThePolicyTheUserIsTheServiceAccount(t *testing.T) {
	c := prepare(t, "identity: {enabled: false}")
	c.setQueues(privateQueues)
	c.addNodes("cpu=1")
	c.run()
	c.eventually(func() error {
		_, err := c.pods.Create(ctx, newPod("claimant", "cpu=1", as(alice), queue("private"), spec("serviceAccountName: runner")), create)
		return err
	})
	owner, _ := c.booked("claimant")
	equal(c, owner.User+" in "+owner.QueueName, "system:serviceaccount:"+c.namespace+":runner in root.default")
}
