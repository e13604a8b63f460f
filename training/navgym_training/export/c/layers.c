/* A linear layer. Its inner loops have a fixed length, which lets a compiler use vector instructions at -O2. */

#define NG_LANES 16

#if defined(__GNUC__) && __GNUC__ >= 8
#define NG_UNROLLED _Pragma("GCC unroll 4") /* so that the sums stay in registers */
#else
#define NG_UNROLLED
#endif

typedef struct {
    int inputs, outputs;
    const float *weight; /* row after row, one for each output */
    const float *bias;
} ng_layer;

static void ng_linear(const ng_layer *layer, const float *inputs, float *outputs) {
    for (int row = 0; row < layer->outputs; row++) {
        const float *weight = layer->weight + (size_t)row * (size_t)layer->inputs;
        float sums[NG_LANES] = {0}, sum = layer->bias[row];
        int column = 0;
        for (; column + NG_LANES <= layer->inputs; column += NG_LANES) {
            NG_UNROLLED
            for (int lane = 0; lane < NG_LANES; lane++) sums[lane] += weight[column + lane] * inputs[column + lane];
        }
        for (; column < layer->inputs; column++) sum += weight[column] * inputs[column];
        for (int lane = 0; lane < NG_LANES; lane++) sum += sums[lane];
        outputs[row] = sum;
    }
}
