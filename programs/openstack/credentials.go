package openstack

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/utils/v2/openstack/clientconfig"
	"go.yaml.in/yaml/v4"

	"poolkeeper/programs/cloud"
)

// noVariables is a prefix that no variable's name can have. It keeps the library out of the service's environment.
const noVariables = "="

// login is how the provider would sign in and find Magnum, worked out by the library that it uses.
type login struct {
	auth     gophercloud.AuthOptions
	endpoint gophercloud.EndpointOpts
}

func loginOf(connection *cloud.Connection) (login, error) {
	env := connection.Env
	options := &clientconfig.ClientOpts{
		Cloud: env["OS_CLOUD"], RegionName: env["OS_REGION_NAME"], EnvPrefix: noVariables,
		YAMLOpts: files(env["OS_CLIENT_CONFIG_FILE"]),
	}
	entry := &clientconfig.Cloud{}
	if options.Cloud != "" {
		var err error
		if entry, err = clientconfig.GetCloudFromYAML(options); err != nil {
			return login{}, err
		}
	}
	options.Cloud, options.AuthType, options.AuthInfo = "", entry.AuthType, withVariables(entry.AuthInfo, env)
	if options.AuthInfo.AuthURL == "" {
		return login{}, errors.New("the cluster's env has neither OS_AUTH_URL nor OS_CLOUD")
	}
	auth, err := clientconfig.AuthOptions(options)
	if err != nil {
		return login{}, err
	}
	auth.AllowReauth = auth.TokenID == "" // A run can outlast a token.
	endpoint := gophercloud.EndpointOpts{
		Region:       cmp.Or(options.RegionName, entry.RegionName),
		Availability: clientconfig.GetEndpointType(env["OS_ENDPOINT_TYPE"]),
	}
	return login{*auth, endpoint}, configureTLS(connection, entry)
}

// withVariables fills in what clouds.yaml, if there is one, leaves out.
func withVariables(fromFile *clientconfig.AuthInfo, env cloud.Env) *clientconfig.AuthInfo {
	info := *cmp.Or(fromFile, &clientconfig.AuthInfo{})
	for setting, variables := range map[*string][]string{
		&info.AuthURL:                     {"OS_AUTH_URL"},
		&info.Token:                       {"OS_TOKEN", "OS_AUTH_TOKEN"},
		&info.Username:                    {"OS_USERNAME"},
		&info.UserID:                      {"OS_USER_ID"},
		&info.Password:                    {"OS_PASSWORD"},
		&info.ApplicationCredentialID:     {"OS_APPLICATION_CREDENTIAL_ID"},
		&info.ApplicationCredentialName:   {"OS_APPLICATION_CREDENTIAL_NAME"},
		&info.ApplicationCredentialSecret: {"OS_APPLICATION_CREDENTIAL_SECRET"},
		&info.ProjectID:                   {"OS_TENANT_ID", "OS_PROJECT_ID"},
		&info.ProjectName:                 {"OS_TENANT_NAME", "OS_PROJECT_NAME"},
		&info.UserDomainID:                {"OS_USER_DOMAIN_ID"},
		&info.UserDomainName:              {"OS_USER_DOMAIN_NAME"},
		&info.ProjectDomainID:             {"OS_PROJECT_DOMAIN_ID"},
		&info.ProjectDomainName:           {"OS_PROJECT_DOMAIN_NAME"},
		&info.DomainID:                    {"OS_DOMAIN_ID"},
		&info.DomainName:                  {"OS_DOMAIN_NAME"},
		&info.DefaultDomain:               {"OS_DEFAULT_DOMAIN"},
		&info.SystemScope:                 {"OS_SYSTEM_SCOPE"},
	} {
		*setting = cmp.Or(*setting, env.First(variables...))
	}
	if fromFile == nil {
		info.DefaultDomain = cmp.Or(info.DefaultDomain, "default")
	}
	return &info
}

func configureTLS(connection *cloud.Connection, entry *clientconfig.Cloud) error {
	env := connection.Env
	insecureInFile := entry.Verify != nil && !*entry.Verify
	connection.TLS.InsecureSkipVerify = env.Flag("OS_INSECURE") || env["OS_INSECURE"] == "" && insecureInFile
	if bundle := cmp.Or(env["OS_CACERT"], entry.CACertFile); bundle != "" {
		if err := connection.Trust("OS_CACERT, or cacert in clouds.yaml,", cloud.FileOrText(bundle)); err != nil {
			return err
		}
	}
	certificate, key := cmp.Or(env["OS_CERT"], entry.ClientCertFile), cmp.Or(env["OS_KEY"], entry.ClientKeyFile)
	if certificate == "" || key == "" {
		return nil
	}
	pair, err := tls.X509KeyPair(cloud.FileOrText(certificate), cloud.FileOrText(key))
	if err != nil {
		return fmt.Errorf("read the client certificate: %w", err)
	}
	connection.TLS.Certificates = []tls.Certificate{pair}
	return nil
}

// files is a clientconfig.YAMLOptsBuilder that looks where the plugin does. Its value is OS_CLIENT_CONFIG_FILE.
type files string

func (f files) LoadCloudsYAML() (map[string]clientconfig.Cloud, error) {
	found, err := load[clientconfig.Clouds]("clouds", string(f))
	return found.Clouds, err
}

func (files) LoadSecureCloudsYAML() (map[string]clientconfig.Cloud, error) {
	found, err := load[clientconfig.Clouds]("secure")
	return found.Clouds, err
}

func (files) LoadPublicCloudsYAML() (map[string]clientconfig.Cloud, error) {
	found, err := load[clientconfig.PublicClouds]("clouds-public")
	return found.Clouds, err
}

// load reads the first of the paths that exists, or else the account's or the machine's file of that name.
func load[T any](name string, paths ...string) (found T, _ error) {
	folders := []string{"/etc/openstack"}
	if account, err := user.Current(); err == nil {
		folders = []string{filepath.Join(account.HomeDir, ".config", "openstack"), folders[0]}
	}
	for _, folder := range folders {
		paths = append(paths, filepath.Join(folder, name+".yaml"), filepath.Join(folder, name+".yml"))
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil && yaml.Unmarshal(text, &found) != nil {
			// The parser's error may quote the file, and so its passwords.
			err = fmt.Errorf("%s is not a valid %s.yaml", path, name)
		}
		return found, err
	}
	return found, nil
}
