//! The one `unsafe` call: hot loops get the instructions that this processor has.
//!
//! docs/benchmarks.md has the gains. The fuzz targets `reference`, `round_trip` and `assets` run every caller.

/// Runs `work`, compiled a second time for processors since about 2013.
/// Only what is inlined gains, so `work` and its hot callees must be `#[inline(always)]`.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn with_best_instructions<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(target_arch = "x86_64", not(feature = "small")))]
    {
        use std::is_x86_feature_detected as has;

        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn modern<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
            // SAFETY: `modern` is safe code that needs only the features just detected.
            return unsafe { modern(work) };
        }
    }
    work()
}
