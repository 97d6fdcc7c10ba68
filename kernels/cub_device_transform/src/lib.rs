//! The function of `cubDeviceTransform`. The library supplies the kernel around it.
#![no_std]
#![forbid(unsafe_code)]

use algorithms::op::Function;
use bytemuck::{Pod, Zeroable};

/// What one order costs, in cents. It is aligned to its size, so one store writes both fields.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Invoice {
    /// The amount before tax.
    pub net: u32,
    /// The tax on it, to the nearest cent.
    pub tax: u32,
}

/// Makes the [`Invoice`] of a quantity and a unit price. Its fields go to the device with the
/// launch, as a C++ lambda's captures do.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bill {
    /// The rate of tax.
    pub tax_percent: u32,
}

impl Function<(u32, u32)> for Bill {
    type Output = Invoice;

    fn apply(self, (quantity, price): (u32, u32)) -> Invoice {
        let net = quantity * price;
        Invoice { net, tax: (net * self.tax_percent + 50) / 100 }
    }
}

// Kernels are compiled ahead of time, so this names each instantiation that the host will call.
algorithms::instances!(Zip<u32, u32, Bill>);
