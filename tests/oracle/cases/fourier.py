"""Fourier transforms, short-time transforms and windows."""

COMPLEX = "dtype=torch.complex64"

CASES = [
    *(f"torch.fft.{name}(gg(2, 6))" for name in ("fft", "ifft", "rfft", "ihfft")),
    *(f"torch.fft.{name}(gg(2, 4, {COMPLEX}))" for name in ("fft", "ifft", "irfft", "hfft")),
    *(f"torch.fft.{name}(g(3, 2), 5, 0, 'ortho')" for name in ("rfft", "irfft", "hfft", "ihfft")),
    *(f"torch.fft.{name}(g(2, 3, 6), norm='forward')" for name in ("fft2", "rfft2", "ihfft2")),
    *(
        f"torch.fft.{name}(g(4, 2, 3, {COMPLEX}), s=(-1, 5), dim=(2, 0))"
        for name in ("ifftn", "irfftn", "hfftn")
    ),
    "torch.fft.fft(g(2))[1], torch.fft.rfft(g(2))[1], torch.fft.irfft(g(3), 1)",
    f"torch.fft.fft(g(6, {COMPLEX}).conj()), torch.fft.fft(i(6)), torch.fft.rfft(b(6))",
    "torch.fft.fft(f(0), 3), torch.fft.fftn(f()), torch.fft.fftn(f(2), dim=())",
    "torch.fft.fft(f(3, 2), dim=0).stride(), torch.fft.rfftn(f(2, 3, 4), dim=(2, 0)).stride()",
    "torch.fft.rfft(gg(2, 5, dtype=torch.float64))",
    "torch.fft.fftshift(g(3, 4)), torch.fft.ifftshift(i(3, 5), dim=-1)",
    "torch.fft.fftfreq(5, 0.5, device=device), torch.fft.fftfreq(4, device=device)",
    "torch.fft.rfftfreq(5, d=2, dtype=torch.float64, device=device)",
    "torch.stft(gg(12), 6, 3, window=g(6), return_complex=True)",
    "f(2, 9).stft(6, 3, 3, pad_mode='constant', normalized=True, return_complex=False)",
    f"torch.stft(g(9, {COMPLEX}), 6, 2, center=False)",
    "torch.stft(f(12), 6, 2, 4, center=False, return_complex=True, align_to_window=True)",
    "torch.stft(f(12), 6, 2, 3, center=False, return_complex=True, align_to_window=True)",
    f"torch.istft(g(4, 3, {COMPLEX}), 6, 4, window=g(6, low=0.5))",
    f"torch.istft(f(2, 6, 3, {COMPLEX}), 6, 2, 5, center=False, length=9, return_complex=True)",
    f"torch.istft(f(6, 3, {COMPLEX}), 6, 2, window=f(6, {COMPLEX}), return_complex=True)",
    f"torch.istft(f(4, 3, {COMPLEX}), 6, 2, normalized=True, length=12)",
    *(
        f"[torch.{name}_window(n, periodic, device=device) for n, periodic in "
        "[(0, True), (1, True), (6, True), (6, False)]]"
        for name in ("hann", "hamming", "blackman", "bartlett")
    ),
]

ERRORS = f"""
torch.fft.fft(f())
torch.fft.fft(f(0))
torch.fft.fft(f(3), -1)
torch.fft.fft(f(3), dim=1)
torch.fft.fft(f(3), norm='other')
torch.fft.fft(f(3).bfloat16())
torch.fft.rfft(f(3, {COMPLEX}))
torch.fft.irfft(f(1, {COMPLEX}))
torch.fft.rfftn(f(3), dim=())
torch.fft.fftn(f(3, 3), dim=(0, -2))
torch.fft.fftn(f(3, 3), s=(1, 2, 3))
torch.fft.fftn(f(3, 3), s=(1, 2), dim=(0,))
torch.fft.fftfreq(-1)
torch.stft(f(12), 4)
torch.stft(f(12), 4, window=f(3), return_complex=True)
torch.stft(f(3), 4, center=False, return_complex=True)
torch.stft(f(12, {COMPLEX}), 4, onesided=True)
torch.istft(f(3, 4), 4)
torch.istft(f(3, 4, {COMPLEX}), 4, window=f(4) * 0)
torch.istft(f(2, 4, {COMPLEX}), 4)
torch.hann_window(-1)
"""
