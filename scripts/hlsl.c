// Compiles HLSL with Microsoft's FXC or DXC, with the flags that wgpu's DirectX 12 backend gives in a release
// build and in a debug one. It is a Windows program, which `check-shaders` runs under Wine.
//
//   hlsl.exe fxc|dxc FILE...     A file's name, up to its first dot, is its entry point.

#define COBJMACROS
#include <d3dcompiler.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name, *entry_point, *text;
    size_t size;
} Source;

// MinGW has no header for DXC, so the start of three of its interfaces is declared here.
typedef struct {
    const void *text;
    SIZE_T size;
    UINT encoding;
} DxcBuffer;

typedef struct {
    const struct {
        void *unknown[3];
        HRESULT(WINAPI *status)(void *self, HRESULT *status);
        void *object;
        HRESULT(WINAPI *errors)(void *self, ID3DBlob **errors);
    } *methods;
} DxcResult;

typedef struct {
    const struct {
        void *unknown[3];
        HRESULT(WINAPI *compile)(void *self, const DxcBuffer *, LPCWSTR *, UINT32, void *, REFIID, DxcResult **);
    } *methods;
} DxcCompiler;

static const GUID DXC_CLASS = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID DXC_COMPILER = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID DXC_RESULT = {0xcedb484a, 0xd4e9, 0x445a, {0xb9, 0x91, 0xca, 0x21, 0xca, 0x15, 0x7d, 0xc2}};

static void *load(const char *library, const char *function) {
    void *address = (void *)GetProcAddress(LoadLibraryA(library), function);
    if (!address) {
        printf("%s did not load, or lacks %s\n", library, function);
        exit(2);
    }
    return address;
}

static bool with_fxc(Source source, bool is_debug, ID3DBlob **errors) {
    pD3DCompile compile = load("d3dcompiler_47.dll", "D3DCompile");
    UINT flags = D3DCOMPILE_ENABLE_STRICTNESS | (is_debug ? D3DCOMPILE_DEBUG | D3DCOMPILE_SKIP_OPTIMIZATION : 0);
    ID3DBlob *code = NULL;
    return SUCCEEDED(compile(source.text, source.size, source.name, NULL, NULL, source.entry_point, "cs_5_1",
                             flags, 0, &code, errors));
}

static bool with_dxc(Source source, bool is_debug, ID3DBlob **errors) {
    HRESULT(WINAPI * create)(REFCLSID, REFIID, DxcCompiler **) = load("dxcompiler.dll", "DxcCreateInstance");
    wchar_t entry_point[MAX_PATH];
    mbstowcs(entry_point, source.entry_point, MAX_PATH);
    LPCWSTR flags[] = {L"-E", entry_point, L"-T", L"cs_6_0", L"-HV", L"2018", L"-no-warnings", L"-Ges", L"-Zi", L"-Od"};
    UINT32 count = ARRAYSIZE(flags) - (is_debug ? 0 : 2);
    DxcBuffer buffer = {source.text, source.size, CP_UTF8};
    DxcCompiler *compiler;
    DxcResult *result;
    HRESULT status;
    return SUCCEEDED(create(&DXC_CLASS, &DXC_COMPILER, &compiler)) &&
           SUCCEEDED(compiler->methods->compile(compiler, &buffer, flags, count, NULL, &DXC_RESULT, &result)) &&
           SUCCEEDED(result->methods->errors(result, errors)) &&
           SUCCEEDED(result->methods->status(result, &status)) && SUCCEEDED(status);
}

static bool check(const char *compiler, const char *name) {
    static char text[1 << 22];
    FILE *file = fopen(name, "rb");
    if (!file) {
        printf("%s cannot be read\n", name);
        return false;
    }
    Source source = {name, strtok(strdup(name), "."), text, fread(text, 1, sizeof text, file)};
    fclose(file);
    for (int is_debug = 0; is_debug < 2; is_debug++) {
        ID3DBlob *errors = NULL;
        DWORD start = GetTickCount();
        bool passes = (strcmp(compiler, "fxc") == 0 ? with_fxc : with_dxc)(source, is_debug, &errors);
        printf("%s %s, %s, %.1f s\n", passes ? "ok  " : "FAIL", name, is_debug ? "debug" : "release",
               (GetTickCount() - start) / 1e3);
        if (!passes) {
            if (errors) printf("%.*s\n", (int)ID3D10Blob_GetBufferSize(errors), (char *)ID3D10Blob_GetBufferPointer(errors));
            return false;
        }
    }
    return true;
}

int main(int count, char **arguments) {
    bool all_pass = count > 2;
    for (int index = 2; index < count; index++) all_pass &= check(arguments[1], arguments[index]);
    return !all_pass;
}
