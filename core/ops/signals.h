// What the Fourier transforms and the windows share with their decompositions.
#pragma once

#include <array>
#include <complex>

#include "reaxis/op.h"

namespace reaxis::signals {

/// Of stft, after the signal.
enum StftOperand : int { kStep = 1, kWindow, kFrameLength };

/// exp(2 pi i * turns / period), which is exact on the axes.
std::complex<double> unitRoot(int64_t turns, int64_t period);

/// The first and the middle bin of a real signal's spectrum are real. PyTorch gives a negative one
/// the phase pi, but the atan2 that it exports gives -pi unless the imaginary part is above 0. ONNX
/// Runtime leaves a rounding error there, except at lengths that are powers of 2. In the place of
/// that error, the imaginary part is the real part times this factor, which is 0 for other bins.
double tiltOfBin(int64_t bin, int64_t length);

/// How many samples a dft transforms, or an stft has in a frame. It is Dim::unknown() if only the
/// value of an operand tells.
Dim transformLength(const Op& op);

/// Whether it is the dft from half a spectrum to a real signal.
inline bool givesRealSignal(const Op& op) { return op.flag("inverse") && op.flag("onesided"); }

/// A window is c[0] + c[1] * cos(angle) + c[2] * cos(2 * angle).
std::array<double, 3> windowCoefficients(const Op& op);

}  // namespace reaxis::signals
