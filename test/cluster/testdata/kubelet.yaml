apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
clusterDNS: [192.0.2.1]
clusterDomain: cluster.local
resolvConf: ""
failSwapOn: false
evictionHard: {memory.available: 0%}
makeIPTablesUtilChains: false
volumePluginDir: /var/lib/volume-plugins
# It neither changes a kernel setting nor shields itself from the OOM killer.
protectKernelDefaults: true
oomScoreAdj: 0
maxOpenFiles: 4096
