package scaleway

import (
	"context"
	"time"

	k8s "github.com/scaleway/scaleway-sdk-go/api/k8s/v1"
	"github.com/scaleway/scaleway-sdk-go/scw"
)

const usualGracePeriod = 15 * time.Minute

// Unreported implements cloud.Inspector.
func (c client) Unreported(ctx context.Context, id string) (names []string, _ error) {
	region, id := split(id)
	pool, err := c.api.GetPool(&k8s.GetPoolRequest{Region: region, PoolID: id}, scw.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	cluster, err := c.api.GetCluster(&k8s.GetClusterRequest{Region: region, ClusterID: pool.ClusterID},
		scw.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	userData, err := c.api.ListUserData(&k8s.ListUserDataRequest{Region: region, PoolID: id}, scw.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	if network := valueOf(pool.PrivateNetworkID); network != "" && network != valueOf(cluster.PrivateNetworkID) {
		names = append(names, "privateNetworkId")
	}
	grace := pool.MaxTerminationGracePeriod.ToTimeDuration()
	if grace != nil && *grace != 0 && *grace != usualGracePeriod {
		names = append(names, "maxTerminationGracePeriod")
	}
	if len(userData.UserData) > 0 {
		names = append(names, "userData")
	}
	return names, nil
}
