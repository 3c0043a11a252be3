<?php

declare(strict_types=1);

namespace Flashgate;

/** Why a drop's sale is not as the product says. */
enum Trouble
{
    case Unreachable;
    case Refused;
    case NoPrice;
    /** flashgate has had the sale, and no longer knows it. */
    case Lost;
    /** Winners have more units than the shop. */
    case Short;
    /** The currency, the start or the limit for a buyer has changed too late. */
    case Fixed;
}
