<?php

declare(strict_types=1);

namespace Flashgate;

/** How far a shop's order is on its way to being paid. */
enum Phase
{
    /** Not placed yet. The customer can still change it. */
    case Draft;
    /** Also an order on hold for which no money is in sight. Some plugins set that status before the customer pays. */
    case Unpaid;
    /** Waiting for a bank transfer or a cheque. */
    case Offline;
    /** Waiting for staff or the provider, such as to capture a payment that the customer has authorised. */
    case Waiting;
    case Paid;
    /** Cancelled or refunded. */
    case Closed;
    case Deleted;
}
