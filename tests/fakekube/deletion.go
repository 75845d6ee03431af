package fakekube

import (
	"cmp"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (s *server) delete(res *resource, r *http.Request) (any, error) {
	o, err := s.find(res, r)
	if err != nil {
		return nil, err
	}
	var options metav1.DeleteOptions
	if err := decode(r, &options); err != nil {
		return nil, err
	}
	s.remove(res, o, options)
	return success(), nil
}

func (s *server) deleteAll(res *resource, r *http.Request) (any, error) {
	selected, err := s.selected(res, r)
	if err != nil {
		return nil, err
	}
	var options metav1.DeleteOptions
	if err := decode(r, &options); err != nil {
		return nil, err
	}
	for _, o := range selected {
		s.remove(res, o, options)
	}
	return success(), nil
}

// remove only marks a pod that has time to end. It stays until its kubelet deletes it with no grace.
func (s *server) remove(res *resource, o object, options metav1.DeleteOptions) {
	grace := graceOf(o, options)
	if grace == 0 {
		delete(s.objects, keyOf(res, o))
	} else if o.GetDeletionTimestamp() == nil {
		o.SetDeletionTimestamp(new(metav1.NewTime(time.Now().Add(time.Duration(grace) * time.Second))))
		o.SetDeletionGracePeriodSeconds(&grace)
		s.save(res, o)
	}
}

func graceOf(o object, options metav1.DeleteOptions) (seconds int64) {
	pod, ok := o.(*corev1.Pod)
	if !ok || pod.Spec.NodeName == "" || hasEnded(pod) {
		return 0
	}
	usual := int64(corev1.DefaultTerminationGracePeriodSeconds)
	return *cmp.Or(options.GracePeriodSeconds, pod.Spec.TerminationGracePeriodSeconds, &usual)
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
