/* The layer beneath ACL: devices. */
#ifndef ASCEND_SDK_RUNTIME_DEV_H
#define ASCEND_SDK_RUNTIME_DEV_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

#define RT_CAPABILITY_SUPPORT 0x1U
#define RT_CAPABILITY_NOT_SUPPORT 0x0U
#define MEMORY_INFO_TS_4G_LIMITED 0x0U
#define INFO_TYPE_CUBE_NUM 0x775A5A5AU
#define RT_MEMORY_HBM 0x2U
#define RT_MEMORY_TS 0x40U
#define RT_MEMORY_POLICY_HUGE_PAGE_ONLY 0x800U

typedef struct rtDeviceInfo_t {
    uint8_t env_type;
    uint32_t ctrl_cpu_ip;
    uint32_t ctrl_cpu_id;
    uint32_t ctrl_cpu_core_num;
    uint32_t ctrl_cpu_endian_little;
    uint32_t ts_cpu_core_num;
    uint32_t ai_cpu_core_num;
    uint32_t ai_core_num;
    uint32_t ai_core_freq;
    uint32_t ai_cpu_core_id;
    uint32_t ai_core_id;
    uint32_t aicpu_occupy_bitmap;
    uint32_t hardware_version;
    uint32_t ts_num;
} rtDeviceInfo_t;

typedef enum rtRunMode {
    RT_RUN_MODE_OFFLINE = 0,
    RT_RUN_MODE_ONLINE = 1,
    RT_RUN_MODE_AICPU_SCHED = 2,
    RT_RUN_MODE_RESERVED = 3,
} rtRunMode;

typedef enum rtAicpuDeployType_t {
    AICPU_DEPLOY_CROSS_OS = 0x0,
    AICPU_DEPLOY_CROSS_PROCESS = 1,
    AICPU_DEPLOY_CROSS_THREAD = 2,
    AICPU_DEPLOY_RESERVED = 3,
} rtAicpuDeployType_t;

typedef enum rtFeatureType_t {
    FEATURE_TYPE_MEMCPY = 0,
    FEATURE_TYPE_MEMORY = 1,
    FEATURE_TYPE_UPDATE_SQE = 2,
    FEATURE_TYPE_PERSISTENT_STREAM_UNLIMITED_DEPTH = 3,
    FEATURE_TYPE_AICPU_OVERFLOW_DUMP = 4,
    FEATURE_TYPE_RSV = 5,
} rtFeatureType_t;

typedef enum rtDeviceFeatureType_t {
    FEATURE_TYPE_SCHE = 0,
    FEATURE_TYPE_BLOCKING_OPERATOR = 1,
    FEATURE_TYPE_FFTS_MODE = 2,
    FEATURE_TYPE_MEMQ_EVENT_CROSS_DEV = 3,
    FEATURE_TYPE_MODEL_TASK_UPDATE = 4,
    FEATURE_TYPE_END = 5,
} rtDeviceFeatureType_t;

typedef enum rtMemcpyInfo_t {
    MEMCPY_INFO_SUPPORT_ZEROCOPY = 0,
    MEMCPY_INFO_RSV = 1,
} rtMemcpyInfo_t;

typedef enum rtMemoryInfo_t {
    MEMORY_INFO_TS_LIMITED = 0,
    MEMORY_INFO_RSV = 1,
} rtMemoryInfo_t;

typedef enum rtDeviceModuleType_t {
    RT_MODULE_TYPE_SYSTEM = 0,
    RT_MODULE_TYPE_AICPU = 1,
    RT_MODULE_TYPE_CCPU = 2,
    RT_MODULE_TYPE_DCPU = 3,
    RT_MODULE_TYPE_AICORE = 4,
    RT_MODULE_TYPE_TSCPU = 5,
    RT_MODULE_TYPE_PCIE = 6,
    RT_MODULE_TYPE_VECTOR_CORE = 7,
    RT_MODULE_TYPE_HOST_AICPU = 8,
    RT_MODULE_TYPE_QOS = 9,
    RT_MODULE_TYPE_MEMORY = 10,
} rtDeviceModuleType_t;

typedef enum rtPhyDeviceInfoType_t {
    RT_PHY_INFO_TYPE_CHIPTYPE = 0,
    RT_PHY_INFO_TYPE_MASTER_ID = 1,
    RT_PHY_INFO_TYPE_PHY_CHIP_ID = 2,
    RT_PHY_INFO_TYPE_PHY_DIE_ID = 3,
} rtPhyDeviceInfoType_t;

typedef enum rtMemRequestFeature_t {
    MEM_REQUEST_FEATURE_DEFAULT = 0,
    MEM_REQUEST_FEATURE_OPP = 1,
    MEM_REQUEST_FEATURE_RESERVED = 2,
} rtMemRequestFeature_t;

typedef void (*rtGetMsgCallback)(const char *msg, uint32_t len);

typedef enum rtGetDevMsgType_t {
    RT_GET_DEV_ERROR_MSG = 0,
    RT_GET_DEV_RUNNING_STREAM_SNAPSHOT_MSG = 1,
    RT_GET_DEV_PID_SNAPSHOT_MSG = 2,
    RT_GET_DEV_MSG_RESERVE = 3,
} rtGetDevMsgType_t;

typedef enum rtDeviceMode {
    RT_DEVICE_MODE_SINGLE_DIE = 0,
    RT_DEVICE_MODE_MULTI_DIE = 1,
    RT_DEVICE_MODE_RESERVED = 2,
} rtDeviceMode;

rtError_t rtGetDeviceCount(int32_t *cnt);
rtError_t rtGetDeviceIDs(uint32_t *devices, uint32_t len);
rtError_t rtGetDeviceInfo(uint32_t deviceId, int32_t moduleType, int32_t infoType, int64_t *val);
rtError_t rtGetPhyDeviceInfo(uint32_t phyId, int32_t moduleType, int32_t infoType, int64_t *val);
rtError_t rtSetDevice(int32_t devId);
rtError_t rtSetDeviceV2(int32_t devId, rtDeviceMode deviceMode); // releases: legacy, 8.1
rtError_t rtGetDeviceMode(rtDeviceMode *deviceMode); // releases: legacy, 8.1
rtError_t rtSetDie(int32_t die); // releases: legacy, 8.1
rtError_t rtGetDie(int32_t *die); // releases: legacy, 8.1
rtError_t rtSetDeviceEx(int32_t devId);
rtError_t rtGetDeviceIndexByPhyId(uint32_t phyId, uint32_t *devIndex);
rtError_t rtGetDevicePhyIdByIndex(uint32_t devIndex, uint32_t *phyId);
rtError_t rtEnableP2P(uint32_t devIdDes, uint32_t phyIdSrc, uint32_t flag);
rtError_t rtDisableP2P(uint32_t devIdDes, uint32_t phyIdSrc);
rtError_t rtDeviceCanAccessPeer(int32_t *canAccessPeer, uint32_t devId, uint32_t peerDevice);
rtError_t rtGetP2PStatus(uint32_t devIdDes, uint32_t phyIdSrc, uint32_t *status);
rtError_t rtDeviceGetBareTgid(uint32_t *pid);
rtError_t rtGetDevice(int32_t *devId);
rtError_t rtDeviceReset(int32_t devId);
rtError_t rtDeviceResetEx(int32_t devId);
rtError_t rtDeviceSetLimit(int32_t devId, rtLimitType_t type, uint32_t val);
rtError_t rtDeviceSynchronize(void);
rtError_t rtDeviceGetStreamPriorityRange(int32_t *leastPriority, int32_t *greatestPriority);
rtError_t rtSetTSDevice(uint32_t tsId);
rtError_t rtGetRunMode(rtRunMode *runMode);
rtError_t rtGetAicpuDeploy(rtAicpuDeployType_t *deployType);
rtError_t rtSetSocVersion(const char *ver);
rtError_t rtGetSocVersion(char *ver, uint32_t maxLen);
rtError_t rtGetPairDevicesInfo(uint32_t devId, uint32_t otherDevId, int32_t infoType, int64_t *val);
rtError_t rtGetRtCapability(rtFeatureType_t featureType, int32_t featureInfo, int64_t *val);
rtError_t rtSetDeviceWithoutTsd(int32_t devId);
rtError_t rtDeviceResetWithoutTsd(int32_t devId);
rtError_t rtGetDevMsg(rtGetDevMsgType_t getMsgType, rtGetMsgCallback callback);
uint32_t rtGetTsMemType(rtMemRequestFeature_t featureType, uint32_t memSize);
rtError_t rtSetDeviceSatMode(rtFloatOverflowMode_t floatOverflowMode);
rtError_t rtGetDeviceSatMode(rtFloatOverflowMode_t *floatOverflowMode);
rtError_t rtGetDeviceSatModeForStream(rtStream_t stm, rtFloatOverflowMode_t *floatOverflowMode);

#ifdef __cplusplus
}
#endif

#endif
