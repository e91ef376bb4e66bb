/* The stand-in runs no device code, so it acts as a driver that keeps its counters for root. */
#include <cupti_pcsampling.h>

#define REFUSE(function, params)                                                                   \
	CUptiResult CUPTIAPI cuptiPCSampling##function(CUpti_PCSampling##params##Params *unused)   \
	{                                                                                          \
		return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;                                        \
	}

REFUSE(Enable, Enable)
REFUSE(Disable, Disable)
REFUSE(Start, Start)
REFUSE(Stop, Stop)
REFUSE(GetData, GetData)
REFUSE(GetNumStallReasons, GetNumStallReasons)
REFUSE(GetStallReasons, GetStallReasons)
REFUSE(SetConfigurationAttribute, ConfigurationInfo)

CUptiResult CUPTIAPI cuptiGetCubinCrc(CUpti_GetCubinCrcParams *unused)
{
	return CUPTI_ERROR_NOT_SUPPORTED;
}
