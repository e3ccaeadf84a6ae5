/* SPDX-License-Identifier: MIT OR Apache-2.0 */
#include "nvjpeg2k.h"

#include "report.h"

#include <dlfcn.h>
#include <string.h>

#define FUNCTION(field, name)                                                                                \
    {                                                                                                        \
        offsetof(struct nvjpeg2k, field), "nvjpeg2k" #name                                                   \
    }

static const struct {
    size_t offset;
    const char *name;
} functions[] = {
    FUNCTION(get_property, GetProperty),
    FUNCTION(create, CreateSimple),
    FUNCTION(destroy, Destroy),
    FUNCTION(state_create, DecodeStateCreate),
    FUNCTION(state_destroy, DecodeStateDestroy),
    FUNCTION(parsed_create, StreamCreate),
    FUNCTION(parsed_destroy, StreamDestroy),
    FUNCTION(params_create, DecodeParamsCreate),
    FUNCTION(params_destroy, DecodeParamsDestroy),
    FUNCTION(set_format, DecodeParamsSetOutputFormat),
    FUNCTION(parse, StreamParse),
    FUNCTION(get_info, StreamGetImageInfo),
    FUNCTION(decode_image, DecodeImage),
    FUNCTION(decode_tile, DecodeTile),
    FUNCTION(encoder_create, EncoderCreateSimple),
    FUNCTION(encoder_destroy, EncoderDestroy),
    FUNCTION(encode_state_create, EncodeStateCreate),
    FUNCTION(encode_state_destroy, EncodeStateDestroy),
    FUNCTION(encode_params_create, EncodeParamsCreate),
    FUNCTION(encode_params_destroy, EncodeParamsDestroy),
    FUNCTION(set_config, EncodeParamsSetEncodeConfig),
    FUNCTION(set_quality, EncodeParamsSpecifyQuality),
    FUNCTION(set_input_format, EncodeParamsSetInputFormat),
    FUNCTION(encode, Encode),
    FUNCTION(retrieve, EncodeRetrieveBitstream),
};

bool nvjpeg2k_open(struct nvjpeg2k *nv, const char *path)
{
    *nv = (struct nvjpeg2k){0};
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(NULL, "%s; give --peer PATH or --skip peer", dlerror());
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        const void *symbol = dlsym(library, functions[i].name);
        if (!symbol)
            return FAIL(path, "no function %s", functions[i].name);
        memcpy((uint8_t *)nv + functions[i].offset, &symbol, sizeof symbol);
    }

    int32_t code = 0;
    for (int32_t part = 0; code == 0 && part < 3; part++)
        code = nv->get_property(part, &nv->version[part]);
    if (code == 0)
        code = nv->create(&nv->handle);
    return code == 0 || FAIL(path, "cannot start: status %d", code);
}

void nvjpeg2k_close(struct nvjpeg2k *nv)
{
    if (nv->handle)
        (void)nv->destroy(nv->handle);
    nv->handle = NULL;
}
